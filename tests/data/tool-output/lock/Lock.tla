---- MODULE Lock ----
EXTENDS Naturals, TLC, Sequences
CONSTANTS P, Nobody
VARIABLES owner, turns, hist
vars == <<owner, turns, hist>>
Init == owner = Nobody /\ turns = [p \in P |-> 0] /\ hist = <<>>
Take(p) == owner = Nobody /\ owner' = p /\ \E n \in 1..2 : turns' = [turns EXCEPT ![p] = (@ + n) % 3] /\ hist' = Append(hist, [who |-> p, note |-> "a long \"text\" that wraps lines in TLC's output, for sure", s |-> {n}])
Give == owner # Nobody /\ owner' = Nobody /\ UNCHANGED <<turns, hist>>
Next == Give \/ \E p \in P : Take(p)
Spec == Init /\ [][Next]_vars
Sym == Permutations(P)
View == <<owner, turns>>
Bound == Len(hist) < 3
Short == Len(hist) < 2
Never == owner # Nobody
Live == <>(Len(hist) = 7)
Alias == [owner |-> owner, n |-> Len(hist)]
====
