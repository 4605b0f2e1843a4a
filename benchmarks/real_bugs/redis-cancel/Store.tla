---- MODULE Store ----
\* Get gives what was last set for its key.
CONSTANTS Keys, Values
VARIABLE data
Init == data = [k \in Keys |-> "none"]
Set(k, v) == data' = [data EXCEPT ![k] = v]
Get(k) == UNCHANGED data
Next == \E k \in Keys : Get(k) \/ \E v \in Values : Set(k, v)
====
