----------------------------- MODULE LockServer -----------------------------
(* A server lends one lock to its clients, who number their requests.        *)
(* A message stays in `msgs` for ever. So it may be received late, twice or  *)
(* never, and to send it again changes nothing. Time is left out.            *)
EXTENDS Naturals

CONSTANTS Server, Clients, Rounds, Nobody

VARIABLES
    holder,    \* to whom the server has lent the lock
    released,  \* for each client, the last round that the server knows to be over
    round,     \* the number of each client's latest request
    phase,     \* "idle", "waiting" or "holding"
    msgs

Init ==
    /\ holder = Nobody
    /\ released = [c \in Clients |-> 0]
    /\ round = [c \in Clients |-> 0]
    /\ phase = [c \in Clients |-> "idle"]
    /\ msgs = {}

Sent(kind, c, n) == <<kind, c, n>> \in msgs
Send(kind, c, n) == msgs' = msgs \cup {<<kind, c, n>>}
Becomes(c, new) == phase' = [phase EXCEPT ![c] = new] /\ UNCHANGED <<holder, released>>

Acquire(c) ==
    /\ round[c] < Rounds /\ (round[c] = 0 \/ Sent("ack", c, round[c]))
    /\ round' = [round EXCEPT ![c] = @ + 1]
    /\ Becomes(c, "waiting") /\ Send("acquire", c, round[c] + 1)

Grant(c, n) ==
    /\ Sent("acquire", c, n) /\ n > released[c] /\ holder = Nobody
    /\ holder' = c
    /\ Send("grant", c, n) /\ UNCHANGED <<released, round, phase>>

Enter(c) ==
    /\ phase[c] = "waiting" /\ Sent("grant", c, round[c])
    /\ Becomes(c, "holding") /\ UNCHANGED <<round, msgs>>

EndRound(c) == Becomes(c, "idle") /\ Send("release", c, round[c]) /\ UNCHANGED round
Release(c) == phase[c] = "holding" /\ EndRound(c)

Free(c, n) ==
    /\ Sent("release", c, n) /\ n > released[c]
    /\ released' = [released EXCEPT ![c] = n]
    /\ holder' = IF holder = c THEN Nobody ELSE holder
    /\ Send("ack", c, n) /\ UNCHANGED <<round, phase>>

\* A client gives up the round that it was in. The server forgets nothing.
Crash(node) ==
    IF node \in Clients /\ phase[node] # "idle"
    THEN EndRound(node)
    ELSE UNCHANGED <<holder, released, round, phase, msgs>>

Next ==
    \/ \E c \in Clients : Acquire(c) \/ Enter(c) \/ Release(c)
    \/ \E c \in Clients, n \in 1..Rounds : Grant(c, n) \/ Free(c, n)
    \/ \E node \in Clients \cup {Server} : Crash(node)

OnlyTheHolderHolds == \A c \in Clients : phase[c] = "holding" => holder = c
=============================================================================
