---- MODULE Count ----
\* A counter that goes round.
EXTENDS Naturals
VARIABLE count
Init == count = 0
Add == count' = (count + 1) % 3
Next == Add
====
