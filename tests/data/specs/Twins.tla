---- MODULE Twins ----
VARIABLE n
Init == n = 0
DoIt == n = 0 /\ n' = 1
Do_it == n = 1 /\ n' = 0
Next == DoIt \/ Do_it
====
