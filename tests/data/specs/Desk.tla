-------------------------------- MODULE Desk --------------------------------
(* A help desk. A clerk takes some waiting ticket, and the desk picks which. *)
EXTENDS Naturals
CONSTANT Nobody
VARIABLES waiting, owner

Tickets == 1..2
Clerks == {"ann", "bob"}

Init == waiting = {} /\ owner = [ticket \in Tickets |-> Nobody]

Open(ticket) ==
    /\ ticket \notin waiting /\ owner[ticket] = Nobody
    /\ waiting' = waiting \cup {ticket}
    /\ UNCHANGED owner

Take(ticket, clerk) ==
    /\ ticket \in waiting
    /\ waiting' = waiting \ {ticket}
    /\ owner' = [owner EXCEPT ![ticket] = clerk]

Solve(clerk) ==
    \E own \in {ticket \in Tickets : owner[ticket] = clerk} :
        /\ owner' = [owner EXCEPT ![own] = Nobody]
        /\ UNCHANGED waiting

Ask(ticket) == ticket \in Tickets /\ UNCHANGED <<waiting, owner>>

Next ==
    \/ \E t \in Tickets : Open(t) \/ Ask(t) \/ \E c \in Clerks : Take(t, c)
    \/ \E c \in Clerks : Solve(c)

\* A later definition may have the name of a parameter.
clerk == "the one on duty"
=============================================================================
