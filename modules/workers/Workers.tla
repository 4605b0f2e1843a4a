------------------------------ MODULE Workers ------------------------------
(* Workers take jobs from a table under a lease, and may die at any time.   *)
(* A lease may run out while its worker is still alive, so each claim has a *)
(* number, and only the latest claim of a job may store its result.         *)
(* Time is left out: any lease may run out at any moment.                   *)
EXTENDS Naturals

CONSTANTS Workers, Jobs, MaxAttempts, MaxCrashes

VARIABLES
    status,    \* of each job
    attempts,  \* how often each job has been claimed
    results,   \* a job with the number of the claim that has finished it
    holding,   \* the claim that each worker believes it has, in a set of at most one
    crashes

Init ==
    /\ status = [j \in Jobs |-> "queued"]
    /\ attempts = [j \in Jobs |-> 0]
    /\ results = {}
    /\ holding = [w \in Workers |-> {}]
    /\ crashes = 0

IsLatest(claim) == status[claim[1]] = "leased" /\ attempts[claim[1]] = claim[2]

Claim(w, j) ==
    /\ holding[w] = {}
    /\ status[j] = "queued"
    /\ status' = [status EXCEPT ![j] = "leased"]
    /\ attempts' = [attempts EXCEPT ![j] = @ + 1]
    /\ holding' = [holding EXCEPT ![w] = {<<j, attempts[j] + 1>>}]
    /\ UNCHANGED <<results, crashes>>

Finish(w, j) ==
    /\ status[j] = "leased"
    /\ <<j, attempts[j]>> \in holding[w]
    /\ status' = [status EXCEPT ![j] = "done"]
    /\ results' = results \cup holding[w]
    /\ holding' = [holding EXCEPT ![w] = {}]
    /\ UNCHANGED <<attempts, crashes>>

GiveUp(w) ==
    /\ \E claim \in holding[w] : ~IsLatest(claim)
    /\ holding' = [holding EXCEPT ![w] = {}]
    /\ UNCHANGED <<status, attempts, results, crashes>>

Expire(j) ==
    /\ status[j] = "leased"
    /\ status' = [status EXCEPT ![j] = IF attempts[j] < MaxAttempts THEN "queued" ELSE "failed"]
    /\ UNCHANGED <<attempts, results, holding, crashes>>

Crash(w) ==
    /\ crashes < MaxCrashes
    /\ holding' = [holding EXCEPT ![w] = {}]
    /\ crashes' = crashes + 1
    /\ UNCHANGED <<status, attempts, results>>

Next ==
    \/ \E w \in Workers, j \in Jobs : Claim(w, j) \/ Finish(w, j)
    \/ \E w \in Workers : GiveUp(w) \/ Crash(w)
    \/ \E j \in Jobs : Expire(j)

DoneJobsHaveOneResult ==
    results = {<<j, attempts[j]>> : j \in {k \in Jobs : status[k] = "done"}}
=============================================================================
