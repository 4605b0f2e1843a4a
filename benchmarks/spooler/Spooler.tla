------------------------------ MODULE Spooler ------------------------------
(* A print spooler. Users pay a credit for each job, urgent jobs go first,  *)
(* and a job that jams is tried again. What is printed is left out.         *)
EXTENDS Naturals, Sequences

CONSTANTS Users, Printers, Capacity, MaxCredit, MaxTries, Idle
VARIABLES queue, printing, credit, paused

Jobs == [owner : Users, urgent : BOOLEAN, tries : 0..(MaxTries - 1)]

TypeOK ==
    /\ queue \in Seq(Jobs)
    /\ Len(queue) <= Capacity
    /\ printing \in [Printers -> Jobs \cup {Idle}]
    /\ credit \in [Users -> 0..MaxCredit]
    /\ paused \in BOOLEAN

Urgent(jobs) == SelectSeq(jobs, LAMBDA job : job.urgent)

Ordinary(jobs) == SelectSeq(jobs, LAMBDA job : ~job.urgent)

Ordered(jobs) == Urgent(jobs) \o Ordinary(jobs)

Without(jobs, at) == SubSeq(jobs, 1, at - 1) \o SubSeq(jobs, at + 1, Len(jobs))

Places(user) == {at \in 1..Len(queue) : queue[at].owner = user}

Least(numbers) == CHOOSE least \in numbers : \A other \in numbers : least <= other

Refunded(user) == [credit EXCEPT ![user] = IF @ < MaxCredit THEN @ + 1 ELSE @]

Init ==
    /\ queue = <<>>
    /\ printing = [printer \in Printers |-> Idle]
    /\ credit = [user \in Users |-> MaxCredit]
    /\ paused = FALSE

Submit(user, urgent) ==
    /\ Len(queue) < Capacity
    /\ credit[user] > 0
    /\ queue' = Ordered(Append(queue, [owner |-> user, urgent |-> urgent, tries |-> 0]))
    /\ credit' = [credit EXCEPT ![user] = @ - 1]
    /\ UNCHANGED <<printing, paused>>

Cancel(user) ==
    /\ Places(user) # {}
    /\ queue' = Without(queue, Least(Places(user)))
    /\ credit' = Refunded(user)
    /\ UNCHANGED <<printing, paused>>

Start ==
    /\ ~paused
    /\ queue # <<>>
    /\ \E printer \in Printers :
        /\ printing[printer] = Idle
        /\ printing' = [printing EXCEPT ![printer] = Head(queue)]
    /\ queue' = Tail(queue)
    /\ UNCHANGED <<credit, paused>>

Finish(printer) ==
    /\ printing[printer] # Idle
    /\ printing' = [printing EXCEPT ![printer] = Idle]
    /\ UNCHANGED <<queue, credit, paused>>

Jam(printer) ==
    /\ printing[printer] # Idle
    /\ printing' = [printing EXCEPT ![printer] = Idle]
    /\ LET job == [printing[printer] EXCEPT !.tries = @ + 1]
       IN  IF job.tries < MaxTries /\ Len(queue) < Capacity
           THEN queue' = Ordered(<<job>> \o queue) /\ UNCHANGED credit
           ELSE credit' = Refunded(job.owner) /\ UNCHANGED queue
    /\ UNCHANGED paused

TopUp(user) ==
    /\ credit[user] = 0
    /\ credit' = [credit EXCEPT ![user] = MaxCredit]
    /\ UNCHANGED <<queue, printing, paused>>

Toggle ==
    /\ paused' = ~paused
    /\ UNCHANGED <<queue, printing, credit>>

Next ==
    \/ \E user \in Users, urgent \in BOOLEAN : Submit(user, urgent)
    \/ \E user \in Users : Cancel(user) \/ TopUp(user)
    \/ \E printer \in Printers : Finish(printer) \/ Jam(printer)
    \/ Start
    \/ Toggle
=============================================================================
