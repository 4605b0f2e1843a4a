---- MODULE Pool ----
\* At most Size + Overflow connections are out, and Checkout waits only while that many are.
EXTENDS FiniteSets, Naturals
CONSTANTS Users, Size, Overflow
VARIABLE held
Init == held = {}
Checkout(u) == Cardinality(held) < Size + Overflow /\ held' = held \cup {u}
Checkin(u) == held' = held \ {u}
Invalidate(u) == held' = held \ {u}
Next == \/ \E u \in Users \ held : Checkout(u)
        \/ \E u \in held : Checkin(u) \/ Invalidate(u)
====
