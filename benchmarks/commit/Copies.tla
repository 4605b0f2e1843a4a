------------------------------- MODULE Copies -------------------------------
(* Count disjoint copies of Commit's graph: exactly Count times the work.    *)
EXTENDS Commit, Naturals
CONSTANT Count
VARIABLE copy

CopiesInit == Init /\ copy \in 1..Count
CopiesNext == Next /\ UNCHANGED copy
=============================================================================
