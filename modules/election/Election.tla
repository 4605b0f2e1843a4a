------------------------------ MODULE Election ------------------------------
(***************************************************************************)
(* Leader election in the manner of Raft.                                  *)
(*                                                                         *)
(* Modelled: terms, votes, and a network that delays and reorders.  A      *)
(* server that will not vote for a candidate does not answer.  Of the log  *)
(* there is only the entry that a new leader adds to its own.              *)
(* Left out: replication, restarts, and messages that arrive twice.        *)
(***************************************************************************)
EXTENDS Naturals, FiniteSets

CONSTANTS
    Servers,
    Nobody  \* the vote of a server that has not voted in its term

VARIABLES
    term,      \* for each server, the latest term that it knows of
    role,      \* "follower", "candidate" or "leader"
    votedFor,  \* whom it has voted for in that term
    votes,     \* how many votes it got in its latest campaign
    logTerm,   \* the term of its last log entry
    network    \* the messages on their way

Init ==
    /\ term = [server \in Servers |-> 0]
    /\ role = [server \in Servers |-> "follower"]
    /\ votedFor = [server \in Servers |-> Nobody]
    /\ votes = [server \in Servers |-> 0]
    /\ logTerm = [server \in Servers |-> 0]
    /\ network = {}

Timeout(server) ==
    /\ role[server] # "leader"
    /\ term' = [term EXCEPT ![server] = @ + 1]
    /\ role' = [role EXCEPT ![server] = "candidate"]
    /\ votedFor' = [votedFor EXCEPT ![server] = Nobody]
    /\ votes' = [votes EXCEPT ![server] = 0]
    /\ network' = network \cup
          {[type |-> "request", sender |-> server, receiver |-> other,
            term |-> term'[server], logTerm |-> logTerm[server]] : other \in Servers \ {server}}
    /\ UNCHANGED logTerm

VoteForSelf(server) ==
    /\ role[server] = "candidate"
    /\ votedFor[server] = Nobody
    /\ votedFor' = [votedFor EXCEPT ![server] = server]
    /\ votes' = [votes EXCEPT ![server] = @ + 1]
    /\ UNCHANGED <<term, role, logTerm, network>>

BecomeLeader(server) ==
    /\ role[server] = "candidate"
    /\ 2 * votes[server] > Cardinality(Servers)
    /\ role' = [role EXCEPT ![server] = "leader"]
    /\ logTerm' = [logTerm EXCEPT ![server] = term[server]]
    /\ UNCHANGED <<term, votedFor, votes, network>>

\* A server adopts a later term before it handles the message that has it.
StepDown(message) ==
    /\ message.term > term[message.receiver]
    /\ term' = [term EXCEPT ![message.receiver] = message.term]
    /\ role' = [role EXCEPT ![message.receiver] = "follower"]
    /\ votedFor' = [votedFor EXCEPT ![message.receiver] = Nobody]
    /\ UNCHANGED <<votes, logTerm, network>>

DeservesVote(message) ==
    /\ message.type = "request"
    /\ message.term = term[message.receiver]
    /\ votedFor[message.receiver] = Nobody
    /\ message.logTerm >= logTerm[message.receiver]

IsAwaitedVote(message) ==
    /\ message.type = "vote"
    /\ message.term = term[message.receiver]
    /\ role[message.receiver] = "candidate"

VoteFor(request) ==
    [type |-> "vote", sender |-> request.receiver, receiver |-> request.sender,
     term |-> request.term]

Receive(message) ==
    /\ message.term <= term[message.receiver]
    /\ IF DeservesVote(message)
       THEN /\ votedFor' = [votedFor EXCEPT ![message.receiver] = message.sender]
            /\ network' = (network \ {message}) \cup {VoteFor(message)}
       ELSE /\ UNCHANGED votedFor
            /\ network' = network \ {message}
    /\ votes' = IF IsAwaitedVote(message)
                THEN [votes EXCEPT ![message.receiver] = @ + 1]
                ELSE votes
    /\ UNCHANGED <<term, role, logTerm>>

Next ==
    \/ \E server \in Servers : Timeout(server) \/ VoteForSelf(server) \/ BecomeLeader(server)
    \/ \E message \in network : StepDown(message) \/ Receive(message)

OneLeaderPerTerm ==
    \A one, other \in Servers :
        (role[one] = "leader" /\ role[other] = "leader" /\ term[one] = term[other]) => one = other

LeadersHaveAMajority ==
    \A server \in Servers :
        role[server] = "leader" => votes[server] > Cardinality(Servers) - votes[server]

=============================================================================
