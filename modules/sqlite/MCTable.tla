------------------------------- MODULE MCTable -------------------------------
(***************************************************************************)
(* What TLC checks of Table.                                               *)
(***************************************************************************)
EXTENDS Table

TypeOK ==
    /\ rows \subseteq Keys \X Values
    /\ committed \subseteq Keys \X Values
    /\ inTransaction \in BOOLEAN
    /\ violated \in BOOLEAN

KeysAreUnique == \A one, other \in rows : one[1] = other[1] => one = other

OnlyATransactionHidesRows == rows # committed => inTransaction

==============================================================================
