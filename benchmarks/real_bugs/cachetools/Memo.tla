---- MODULE Memo ----
\* A key is computed once, and again only after it is forgotten. Values count computations, mod 3.
EXTENDS Naturals
CONSTANT Keys
VARIABLES known, value
Init == known = {} /\ value = [k \in Keys |-> 0]
Get(k) == /\ known' = known \cup {k}
          /\ value' = IF k \in known THEN value ELSE [value EXCEPT ![k] = (@ + 1) % 3]
Forget(k) == known' = known \ {k} /\ UNCHANGED value
Next == \E k \in Keys : Get(k) \/ Forget(k)
====
