------------------------------- MODULE Permits ------------------------------
(***************************************************************************)
(* A fixed number of permits.  With one permit, this is a lock.            *)
(*                                                                         *)
(* Acquire waits while all permits are held.  Anyone may release a permit, *)
(* and that raises an exception if none is held.                           *)
(***************************************************************************)
EXTENDS Naturals

CONSTANT Size

VARIABLE held

Init == held = 0

Acquire ==
    /\ held < Size
    /\ held' = held + 1

Release ==
    /\ held > 0
    /\ held' = held - 1

Next == Acquire \/ Release

=============================================================================
