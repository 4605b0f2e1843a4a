---- MODULE Dirty ----
\* The same, but the process dies only while it has something to lose.
VARIABLES memory, disk
Init == memory = 0 /\ disk = 0
Set == memory' = 1 /\ UNCHANGED disk
Flush == disk' = memory /\ UNCHANGED memory
Crash == memory # disk /\ memory' = disk /\ UNCHANGED disk
Next == Set \/ Flush \/ Crash
====
