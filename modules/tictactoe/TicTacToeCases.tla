--------------------------- MODULE TicTacToeCases ---------------------------
(* Arguments for the operators of TicTacToe, with N = 3.                   *)
EXTENDS FiniteSets, TicTacToe

Local(xs, os) ==
    [cell \in Positions |-> IF cell \in xs THEN "X" ELSE IF cell \in os THEN "O" ELSE None]

Empty  == Local({}, {})
Open   == Local({1, 5}, {2, 9})
WonByX == Local({3, 5, 7}, {1, 2})
WonByO == Local({1, 9}, {4, 5, 6})
Drawn  == Local({1, 3, 4, 8, 9}, {2, 5, 6, 7})

(* A line has three positions, so these hold each line and each near miss. *)
Triples == {positions \in SUBSET Positions : Cardinality(positions) = 3}

WinsLocalCases ==
    {<<Local(xs, {}), "X">> : xs \in Triples}
    \cup ({Empty, Open, WonByX, WonByO, Drawn, Local({1, 2}, {3})} \X Players)

BoardWith(positions, inside, outside) ==
    [global \in Positions |-> IF global \in positions THEN inside ELSE outside]

WinsCases ==
    {<<BoardWith(won, WonByO, Open), "O">> : won \in Triples}
    \cup {<<BoardWith({1, 2}, WonByX, third), p>> :
            third \in {WonByX, WonByO, Drawn}, p \in Players}

(* One free cell, wherever it is, keeps a local board open.                *)
FinishedCases ==
    {<<local>> : local \in {Empty, Open, WonByX, WonByO, Drawn}}
    \cup {<<[Drawn EXCEPT ![cell] = None]>> : cell \in Positions}

Mixed == <<Open, WonByX, Drawn, WonByO, Empty, Open, Empty, Open, Empty>>

(* Sent to each kind of local board, or nowhere; to a taken cell, a free   *)
(* one, or just off the board.                                             *)
LegalCases ==
    {Mixed} \X ({None} \cup [global : {8}, local : 1..5])
            \X [global : {0, 1, 2, 3, 4, 5, 9, 10}, local : {0, 1, 4, 9, 10}]

NextBoardCases == {Mixed} \X Players \X [global : {1, 5, 9}, local : {1, 4, 9}]
=============================================================================
