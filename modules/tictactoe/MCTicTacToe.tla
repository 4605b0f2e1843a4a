----------------------------- MODULE MCTicTacToe -----------------------------
(***************************************************************************)
(* What TLC checks of TicTacToe, and positions late enough in a game for   *)
(* it to try every way to go on.                                           *)
(***************************************************************************)
EXTENDS FiniteSets, Sequences, TicTacToe

Marks(p) == {choice \in Choices : board[choice.global][choice.local] = p}

TypeOK ==
    /\ board \in [Positions -> [Positions -> Players \cup {None}]]
    /\ player \in Players
    /\ last \in Choices \cup {None}
    /\ winner \in Players \cup {None}
    /\ blocked \in BOOLEAN

TurnsAlternate == Cardinality(Marks("X")) = Cardinality(Marks("O")) + IF player = "O" THEN 1 ELSE 0

WinnerHasALine == \A p \in Players : (winner = p) <=> Wins(board, p)

BlockedOnlyWhenAllIsFinished == blocked => \A global \in Positions : Finished(board[global])

-----------------------------------------------------------------------------
(* Three games for N = 3, each stopped where either player can still win,  *)
(* or neither.  The move 65 marks cell 5 of local board 6.                 *)
Openings == {
    <<65, 57, 71, 15, 59, 97, 76, 69, 96, 66, 62, 29, 92, 25, 52, 28, 82, 26, 64, 49,
      99, 98, 84, 45, 51, 12, 23, 38, 87, 72, 24, 44, 43, 34, 48, 86, 68, 89, 94, 41,
      19, 95, 53, 31, 18, 88, 85, 83, 39, 91, 17, 77, 75, 32, 27, 78, 22, 21, 37, 73>>,
    <<78, 85, 58, 88, 89, 93, 36, 64, 49, 99, 91, 17, 74, 48, 84, 43, 37, 72, 24, 47,
      77, 73, 38, 86, 67, 79, 97, 75, 55, 51, 12, 22, 28, 82, 25, 56, 68, 18, 95, 52,
      21, 13, 33, 39, 98, 11, 16, 69, 94, 46, 62, 27, 76, 63, 31, 14, 44, 41, 35, 59,
      54, 42, 29>>,
    <<51, 14, 42, 29, 92, 26, 69, 96, 65, 57, 78, 81, 13, 33, 31, 15, 59, 99, 93, 36,
      67, 74, 44, 43, 34, 48, 85, 53, 38, 82, 27, 72, 25, 55, 91, 12, 23, 35, 41, 18,
      86, 66, 62, 77, 75, 47, 79, 84, 46, 63, 39, 83, 32, 68, 64>>}

ChoiceOf(move) == [global |-> move \div 10, local |-> move % 10]
Mover(turn) == IF turn % 2 = 1 THEN "X" ELSE "O"

BoardAfter(moves) ==
    [global \in Positions |-> [local \in Positions |->
        LET turns == {turn \in DOMAIN moves : moves[turn] = 10 * global + local}
        IN  IF turns = {} THEN None ELSE Mover(CHOOSE turn \in turns : TRUE)]]

MidGame ==
    \E moves \in Openings :
        /\ board = BoardAfter(moves)
        /\ player = Mover(Len(moves) + 1)
        /\ last = ChoiceOf(moves[Len(moves)])
        /\ winner = None
        /\ blocked = FALSE
=============================================================================
