---------------------------- MODULE Replication ----------------------------
(***************************************************************************)
(* What a cluster of Raft servers must keep true, whatever it sends.       *)
(*                                                                         *)
(* This module is for --invariants-only. It says nothing of the steps by   *)
(* which the servers get from one state to the next.                       *)
(* Left out: snapshots, and changes of membership.                         *)
(***************************************************************************)
EXTENDS Naturals, Sequences, FiniteSets

CONSTANTS
    Servers,
    Commands  \* how many values a server's client writes, each time that it starts

VARIABLES
    term,    \* for each server, the latest term that it knows of
    role,    \* "follower", "candidate" or "leader"
    log,     \* its entries, each with a term and a value
    commit   \* how many of those it holds to be committed

vars == <<term, role, log, commit>>

Init ==
    /\ term = [s \in Servers |-> 0]
    /\ role = [s \in Servers |-> "follower"]
    /\ log = [s \in Servers |-> <<>>]
    /\ commit = [s \in Servers |-> 0]

Next == UNCHANGED vars

IsPrefix(short, long) == Len(short) <= Len(long) /\ short = SubSeq(long, 1, Len(short))
Committed(s) == SubSeq(log[s], 1, commit[s])
Leaders == {s \in Servers : role[s] = "leader"}

IsOnAMajority(entries, logs) ==
    2 * Cardinality({s \in Servers : IsPrefix(entries, logs[s])}) > Cardinality(Servers)

OneLeaderPerTerm == \A s, t \in Leaders : term[s] = term[t] => s = t

\* Two logs that have an entry of one term at one place are equal up to there.
LogsMatch ==
    \A s, t \in Servers : \A i \in DOMAIN log[s] \cap DOMAIN log[t] :
        log[s][i].term = log[t][i].term => SubSeq(log[s], 1, i) = SubSeq(log[t], 1, i)

CommittedIsOnAMajority ==
    \A s \in Servers : commit[s] <= Len(log[s]) /\ IsOnAMajority(Committed(s), log)

LeadersHaveWhatIsCommitted ==
    \A leader \in Leaders, s \in Servers :
        term[s] <= term[leader] => IsPrefix(Committed(s), log[leader])

StaysLeader(s) == role[s] = "leader" /\ role'[s] = "leader" /\ term'[s] = term[s]

TermsOnlyGrow == [][\A s \in Servers : term'[s] >= term[s]]_vars

LeadersOnlyAppend == [][\A s \in Servers : StaysLeader(s) => IsPrefix(log[s], log'[s])]_vars

\* A restart may lower `commit`, but the entries stay.
CommittedNeverChanges ==
    [][\A s \in Servers :
          IsPrefix(Committed(s), log'[s]) /\ IsOnAMajority(Committed(s), log')]_vars

\* An entry of an older term may still be overwritten, even if a majority has it.
LeadersCommitTheirOwnTerm ==
    [][\A s \in Servers :
          StaysLeader(s) /\ commit'[s] > commit[s] => log'[s][commit'[s]].term = term[s]]_vars

=============================================================================
