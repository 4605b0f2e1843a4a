---- MODULE Pair ----
\* Two numbers that are written together and read together.
EXTENDS Naturals
VARIABLES left, right
Init == left = 0 /\ right = 0
Write == left' = (left + 1) % 3 /\ right' = (right + 1) % 3
Read == UNCHANGED <<left, right>>
Next == Write \/ Read
====
