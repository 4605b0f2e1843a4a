----------------------------- MODULE MCElection -----------------------------
(***************************************************************************)
(* What TLC checks of Election, and the bounds that make it finite.        *)
(***************************************************************************)
EXTENDS Election

OneLeaderPerTerm ==
    \A one, other \in Servers :
        (role[one] = "leader" /\ role[other] = "leader" /\ term[one] = term[other]) => one = other

LeadersHaveAMajority ==
    \A server \in Servers :
        role[server] = "leader" => votes[server] > Cardinality(Servers) - votes[server]

Campaigners == {server \in Servers : role[server] # "follower"}

CampaignsEnd == \A server \in Campaigners : term[server] <= LastCampaign(server)

VotesAreForCampaigns ==
    \A server \in Servers :
        /\ votedFor[server] = server => server \in Campaigners
        /\ votedFor[server] # Nobody => term[votedFor[server]] >= term[server]

\* The servers that a server's requests of its present term have yet to reach.
Asked(server) ==
    {message.receiver : message \in {each \in network :
        each.type = "request" /\ each.sender = server /\ each.term = term[server]}}

RequestsSpreadTheTerm ==
    \A server \in Servers :
        IF server \in Campaigners
        THEN \A other \in Servers \ Asked(server) : term[other] >= term[server]
        ELSE Asked(server) = {}

\* Two servers may compete in the first term, and one of them may try again in the second.
TwoRivals(server) == [a |-> 2, b |-> 1, c |-> 0][server]

OneCandidate(server) == IF server = "a" THEN 1 ELSE 0

AnyTerm(server) == 1000000

=============================================================================
