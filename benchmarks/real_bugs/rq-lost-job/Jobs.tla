-------------------------------- MODULE Jobs --------------------------------
(* A worker may take a job out of Redis for a moment. But when it dies, each *)
(* job must be in some list or registry, or nothing would ever look at it.   *)
CONSTANTS Workers, Jobs

VARIABLES
    listed,   \* the jobs that are in a queue, in another list, or in a registry
    inHand,   \* those that only a worker knows of
    finished

Init == listed = Jobs /\ inHand = [w \in Workers |-> {}] /\ finished = {}

Take(w, j) ==
    /\ j \in listed
    /\ listed' = listed \ {j}
    /\ inHand' = [inHand EXCEPT ![w] = @ \cup {j}]
    /\ UNCHANGED finished

Record(w) ==
    /\ listed' = listed \cup inHand[w]
    /\ inHand' = [inHand EXCEPT ![w] = {}]
    /\ UNCHANGED finished

Finish(j) == j \in listed /\ finished' = finished \cup {j} /\ UNCHANGED <<listed, inHand>>

Crash(w) ==
    /\ listed' = listed \cup inHand[w]
    /\ inHand' = [inHand EXCEPT ![w] = {}]
    /\ UNCHANGED finished

Next == \E w \in Workers : Record(w) \/ Crash(w) \/ \E j \in Jobs : Take(w, j) \/ Finish(j)
=============================================================================
