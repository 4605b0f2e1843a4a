---- MODULE Dial ----
EXTENDS Naturals
VARIABLE n
Init == n = 0
Up == n' = n + 1
Forgotten == n' = 2
Next == (n < 2 /\ Up) \/ n' = 0 \/ UNCHANGED n
====
