---- MODULE Progress ----
\* Adds to Replication what a leader knows of its followers. It is for --invariants-only.
EXTENDS Replication
VARIABLE match  \* for each leader and server, how many entries it knows that server to have

Start == Init /\ match = [s \in Servers |-> [t \in Servers |-> 0]]
Stay == UNCHANGED <<vars, match>>

MatchOnlyGrows ==
    [][\A s, t \in Servers : StaysLeader(s) => match'[s][t] >= match[s][t]]_<<vars, match>>

Holders(leader, i) == {leader} \cup {s \in Servers : match[leader][s] >= i}

\* Raft lets a leader put this off, but raftos commits in the handler that sets `match`.
LeadersCommitWhatTheyCan ==
    \A leader \in Leaders : \A i \in DOMAIN log[leader] :
        (/\ log[leader][i].term = term[leader]
         /\ 2 * Cardinality(Holders(leader, i)) > Cardinality(Servers)) => commit[leader] >= i
====
