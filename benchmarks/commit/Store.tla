-------------------------------- MODULE Store --------------------------------
(* A key-value store whose values are any strings, for logs of many clients. *)
EXTENDS Naturals, Sequences
CONSTANT KeyCount
VARIABLE data

Keys == 1..KeyCount
Init == data = [k \in Keys |-> ""]
Get(k) == UNCHANGED data
Put(k, v) == data' = [data EXCEPT ![k] = v]
Add(k, v) == data' = [data EXCEPT ![k] = @ \o v]
Next == \E k \in Keys : Get(k) \/ \E v \in STRING : Put(k, v) \/ Add(k, v)
=============================================================================
