------------------------------- MODULE MCQueue -------------------------------
(***************************************************************************)
(* What TLC checks of Queue, and the bound that makes it finite.           *)
(***************************************************************************)
EXTENDS Queue

TypeOK ==
    /\ items \in Seq(Items)
    /\ unfinished \in Nat
    /\ got \in Items \cup {Nothing}

NeverOverfull == Len(items) <= MaxSize

\* As a guard of Put, this would demand that the code refuse the call.
FewUnfinished == unfinished <= MaxSize + 1

==============================================================================
