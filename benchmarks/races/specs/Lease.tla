-------------------------------- MODULE Lease -------------------------------
(***************************************************************************)
(* A lock that may expire at any time, even while its owner releases it.   *)
(*                                                                         *)
(* A call that is disabled here raises an exception there.                 *)
(***************************************************************************)
CONSTANT Clients

VARIABLE owner

Init == owner = "nobody"

Acquire(client) ==
    /\ owner = "nobody"
    /\ owner' = client

Release(client) ==
    /\ owner = client
    /\ owner' = "nobody"

Expire == owner' = "nobody"

Next ==
    \/ \E client \in Clients : Acquire(client) \/ Release(client)
    \/ Expire

=============================================================================
