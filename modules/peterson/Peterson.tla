------------------------------ MODULE Peterson ------------------------------
(***************************************************************************)
(* Peterson's mutual exclusion for two workers, which share a counter.     *)
(*                                                                         *)
(* Modelled: each worker takes the lock a fixed number of times.  While it *)
(* holds the lock, it reads the counter in one step and writes it in the   *)
(* next, so an update would be lost if both workers got in.                *)
(* Left out: memory that reorders reads and writes, and fairness.  The     *)
(* test at Wait reads both of its variables in one step.                   *)
(***************************************************************************)
EXTENDS Naturals

CONSTANT Rounds  \* how often each worker takes the lock

Workers == {0, 1}

Other(worker) == 1 - worker

(* --algorithm Peterson
variables
    wants = [worker \in Workers |-> FALSE],  \* who has or awaits the lock
    turn = 0,                                \* who goes first if both want it
    counter = 0;

define
    IsInside(worker) == pc[worker] \in {"Read", "Write", "Release"}

    MutualExclusion == ~(IsInside(0) /\ IsInside(1))

    NoLostUpdate ==
        (\A worker \in Workers : pc[worker] = "Done") => counter = 2 * Rounds
end define;

process Worker \in Workers
variables
    seen = 0,      \* what this worker last read from the counter
    finished = 0;  \* how many rounds it has finished
begin
    Loop:
        while finished < Rounds do
            Request: wants[self] := TRUE;
            GiveWay: turn := Other(self);
            Wait:    await ~wants[Other(self)] \/ turn = self;
            Read:    seen := counter;
            Write:   counter := seen + 1;
            Release: wants[self] := FALSE;
                     finished := finished + 1;
        end while;
end process;
end algorithm; *)

=============================================================================
