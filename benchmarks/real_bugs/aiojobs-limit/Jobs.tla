---- MODULE Jobs ----
\* The first Limit jobs that have not ended are active, and the others are pending.
EXTENDS Naturals, Sequences
CONSTANTS Jobs, Limit
VARIABLES open, active
Range(s) == {s[i] : i \in DOMAIN s}
Become(s) == open' = s /\ active' = {s[i] : i \in DOMAIN s \cap 1..Limit}
Init == open = <<>> /\ active = {}
Spawn(j) == Become(Append(open, j))
Close(j) == Become(SelectSeq(open, LAMBDA other : other # j))
Next == \/ \E j \in Jobs \ Range(open) : Spawn(j)
        \/ \E j \in Range(open) : Close(j)
====
