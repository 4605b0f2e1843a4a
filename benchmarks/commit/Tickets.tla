------------------------------- MODULE Tickets -------------------------------
(* A count of tickets that has no bound, for long logs.                      *)
EXTENDS Naturals
VARIABLE issued

Init == issued = 0
Issue(count) == issued' = issued + count
Reset == issued' = 0
Next == Reset \/ \E count \in 1..3 : Issue(count)
=============================================================================
