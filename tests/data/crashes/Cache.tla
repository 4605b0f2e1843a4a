---- MODULE Cache ----
\* A value in memory, which survives a crash only once it is flushed. There is one crash at most.
VARIABLES memory, disk, crashed
Init == memory = 0 /\ disk = 0 /\ crashed = FALSE
Set == memory' = 1 /\ UNCHANGED <<disk, crashed>>
Flush == disk' = memory /\ UNCHANGED <<memory, crashed>>
Crash == ~crashed /\ crashed' = TRUE /\ memory' = disk /\ UNCHANGED disk
Next == Set \/ Flush \/ Crash
====
