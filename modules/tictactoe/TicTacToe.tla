------------------------------ MODULE TicTacToe ------------------------------
(***************************************************************************)
(* Ultimate Tic-Tac-Toe, after a RISCAL exercise of that name.             *)
(*                                                                         *)
(* The global board is an N by N grid of local boards, each an N by N grid *)
(* of cells.  A row, column or diagonal of marks wins a local board, and   *)
(* one of won boards wins the game.  The cell that a player marks sends    *)
(* the opponent to the local board at the same position.                   *)
(*                                                                         *)
(* Modelled: play from the empty board until a win or a block.             *)
(* Left out: the source's list of past moves, which it only prints.        *)
(*                                                                         *)
(* Both grids are sequences, row by row.                                   *)
(***************************************************************************)
EXTENDS Naturals

CONSTANTS
    N,    \* the side of each grid
    None  \* no mark, no move yet, or no winner

Players == {"X", "O"}
Positions == 1..(N * N)
Choices == [global : Positions, local : Positions]

Lines ==
    LET At(row, column) == (row - 1) * N + column
    IN  {{At(row, column) : column \in 1..N} : row \in 1..N}
        \cup {{At(row, column) : row \in 1..N} : column \in 1..N}
        \cup {{At(i, i) : i \in 1..N}, {At(i, N + 1 - i) : i \in 1..N}}

WinsLocal(local, p) == \E line \in Lines : \A cell \in line : local[cell] = p

Wins(b, p) == \E line \in Lines : \A global \in line : WinsLocal(b[global], p)

(* A local board takes no more marks once it is won or full.               *)
Finished(local) ==
    \/ \E p \in Players : WinsLocal(local, p)
    \/ \A cell \in Positions : local[cell] # None

(* The first move is free, and so is one sent to a finished board.         *)
Legal(b, previous, choice) ==
    /\ choice \in Choices
    /\ b[choice.global][choice.local] = None
    /\ ~Finished(b[choice.global])
    /\ (previous # None /\ ~Finished(b[previous.local])) => choice.global = previous.local

NextBoard(b, p, choice) == [b EXCEPT ![choice.global][choice.local] = p]

-----------------------------------------------------------------------------
VARIABLES
    board,   \* board[global][local] is a player, or None
    player,  \* who moves next
    last,    \* the latest choice, or None
    winner,  \* a player, or None
    blocked  \* whether the game has ended with no winner, for want of a legal move

vars == <<board, player, last, winner, blocked>>

Init ==
    /\ board = [global \in Positions |-> [local \in Positions |-> None]]
    /\ player = "X"
    /\ last = None
    /\ winner = None
    /\ blocked = FALSE

Play(choice) ==
    /\ winner = None
    /\ Legal(board, last, choice)
    /\ board' = NextBoard(board, player, choice)
    /\ player' = IF player = "X" THEN "O" ELSE "X"
    /\ last' = choice
    /\ winner' = IF Wins(board', player) THEN player ELSE None
    /\ blocked' = (winner' = None /\ \A reply \in Choices : ~Legal(board', choice, reply))

Next == \E choice \in Choices : Play(choice)

Spec == Init /\ [][Next]_vars
=============================================================================
