---- MODULE Limiter ----
\* At most Size users hold a token. A user who holds one does not ask for another.
EXTENDS Naturals, FiniteSets
CONSTANTS Users, Size
VARIABLE holders
Init == holders = {}
Acquire(u) == Cardinality(holders) < Size /\ holders' = holders \cup {u}
Release(u) == holders' = holders \ {u}
Next == \/ \E u \in Users \ holders : Acquire(u)
        \/ \E u \in holders : Release(u)
====
