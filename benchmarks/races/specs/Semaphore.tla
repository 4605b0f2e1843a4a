------------------------------ MODULE Semaphore -----------------------------
(***************************************************************************)
(* A semaphore without an upper bound.  Acquire waits while it is at 0.    *)
(*                                                                         *)
(* Release is always enabled, so a run of calls may leave the model.       *)
(***************************************************************************)
EXTENDS Naturals

VARIABLE value

Init == value = 0

Acquire ==
    /\ value > 0
    /\ value' = value - 1

Release == value' = value + 1

Next == Acquire \/ Release

SmallValue == value <= 6

=============================================================================
