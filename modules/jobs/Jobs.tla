-------------------------------- MODULE Jobs --------------------------------
(***************************************************************************)
(* A service that keeps jobs for workers.                                  *)
(*                                                                         *)
(* Modelled: one request at a time.  A client names each job that it       *)
(* submits.  A worker claims some waiting job, and the service picks       *)
(* which.  Only that worker can finish it.                                 *)
(* Left out: concurrent requests, and workers that give up.                *)
(***************************************************************************)
CONSTANTS
    Jobs,     \* the names that clients use
    Workers

VARIABLES
    phase,  \* for each job: "unknown", "waiting", "running" or "done"
    claims  \* the pairs <<worker, job>> of the running jobs

Init ==
    /\ phase = [job \in Jobs |-> "unknown"]
    /\ claims = {}

IsNew(job) == phase[job] = "unknown"

\* To submit a job again is no error, but it changes nothing.
Submit(job) ==
    /\ phase' = IF IsNew(job) THEN [phase EXCEPT ![job] = "waiting"] ELSE phase
    /\ UNCHANGED claims

Claim(worker, job) ==
    /\ phase[job] = "waiting"
    /\ phase' = [phase EXCEPT ![job] = "running"]
    /\ claims' = claims \cup {<<worker, job>>}

Finish(worker, job) ==
    /\ <<worker, job>> \in claims
    /\ phase' = [phase EXCEPT ![job] = "done"]
    /\ claims' = claims \ {<<worker, job>>}

Look(job) ==
    /\ ~IsNew(job)
    /\ UNCHANGED <<phase, claims>>

Next ==
    \E job \in Jobs :
        \/ Submit(job)
        \/ Look(job)
        \/ \E worker \in Workers : Claim(worker, job) \/ Finish(worker, job)

WorkersOf(job) == {worker \in Workers : <<worker, job>> \in claims}

OneWorkerEach ==
    \A job \in Jobs :
        IF phase[job] = "running"
        THEN \E worker \in Workers : WorkersOf(job) = {worker}
        ELSE WorkersOf(job) = {}

=============================================================================
