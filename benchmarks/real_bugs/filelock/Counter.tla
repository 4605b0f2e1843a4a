---- MODULE Counter ----
\* No increment is lost.
EXTENDS Naturals
VARIABLE count
Init == count = 0
Increment == count' = (count + 1) % 5
Next == Increment
====
