----------------------------- MODULE MCElection -----------------------------
(***************************************************************************)
(* What TLC checks of Election, and the bound that makes it finite.        *)
(***************************************************************************)
EXTENDS Election

OneLeaderPerTerm ==
    \A one, other \in Servers :
        (role[one] = "leader" /\ role[other] = "leader" /\ term[one] = term[other]) => one = other

\* Two servers may compete in the first term, and one of them may try again in the second.
LastCampaign == [a |-> 2, b |-> 1, c |-> 0]

\* A CONSTRAINT would stop the search in the middle of a call, before its internal steps.
BoundedNext ==
    \/ \E server \in Servers :
          \/ term[server] < LastCampaign[server] /\ Timeout(server)
          \/ VoteForSelf(server)
          \/ BecomeLeader(server)
    \/ \E message \in network : StepDown(message) \/ Receive(message)

=============================================================================
