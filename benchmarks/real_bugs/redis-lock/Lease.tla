------------------------------- MODULE Lease -------------------------------
(* A lock with one owner at a time. Only the owner can release or extend it. *)
CONSTANT Clients
VARIABLE owner

Init == owner = "none"

Acquire(c) == owner' = IF owner = "none" THEN c ELSE owner

Release(c) ==
    /\ owner = c
    /\ owner' = "none"

Extend(c) ==
    /\ owner = c
    /\ UNCHANGED owner

Next == \E c \in Clients : Acquire(c) \/ Release(c) \/ Extend(c)
=============================================================================
