---- MODULE Still ----
VARIABLE n
Init == n = 0
Never == n = 1 /\ n' = 2
Next == Never
====
