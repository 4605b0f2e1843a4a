------------------------------- MODULE Commit -------------------------------
(* Two-phase commit. Participants vote, and a coordinator decides. A message *)
(* is never lost, and may be read any number of times.                       *)
CONSTANT Participants
VARIABLES phase, decision, votes, sent

Init ==
    /\ phase = [p \in Participants |-> "working"]
    /\ decision = "open"
    /\ votes = {}
    /\ sent = {}

Yes(p) == [kind |-> "yes", from |-> p]
Order(what) == [kind |-> what]
Enter(p, next) == phase' = [phase EXCEPT ![p] = next]

VoteYes(p) ==
    /\ phase[p] = "working"
    /\ Enter(p, "ready")
    /\ sent' = sent \cup {Yes(p)}
    /\ UNCHANGED <<decision, votes>>

GiveUp(p) ==
    /\ phase[p] = "working"
    /\ Enter(p, "aborted")
    /\ UNCHANGED <<decision, votes, sent>>

CountVote(p) ==
    /\ decision = "open"
    /\ Yes(p) \in sent
    /\ votes' = votes \cup {p}
    /\ UNCHANGED <<phase, decision, sent>>

DecideCommit ==
    /\ decision = "open"
    /\ votes = Participants
    /\ decision' = "commit"
    /\ sent' = sent \cup {Order("commit")}
    /\ UNCHANGED <<phase, votes>>

DecideAbort ==
    /\ decision = "open"
    /\ decision' = "abort"
    /\ sent' = sent \cup {Order("abort")}
    /\ UNCHANGED <<phase, votes>>

LearnCommit(p) ==
    /\ Order("commit") \in sent
    /\ Enter(p, "committed")
    /\ UNCHANGED <<decision, votes, sent>>

LearnAbort(p) ==
    /\ Order("abort") \in sent
    /\ Enter(p, "aborted")
    /\ UNCHANGED <<decision, votes, sent>>

Next ==
    \/ DecideCommit
    \/ DecideAbort
    \/ \E p \in Participants :
          VoteYes(p) \/ GiveUp(p) \/ CountVote(p) \/ LearnCommit(p) \/ LearnAbort(p)
=============================================================================
