---- MODULE Bank ----
\* One coin that moves between two accounts.
EXTENDS Naturals
VARIABLES a, b
Init == a = 1 /\ b = 0
Pay == a > 0 /\ a' = a - 1 /\ b' = b + 1
Refund == b > 0 /\ a' = a + 1 /\ b' = b - 1
Next == Pay \/ Refund
====
