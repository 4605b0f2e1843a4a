---- MODULE Memo ----
\* A call gives the value of its own key, whatever is evicted, forgotten or cancelled meanwhile.
CONSTANT Keys
VARIABLE last
Init == last = "none"
Get(k) == last' = k
Forget(k) == last' = IF last = k THEN "none" ELSE last
Next == \E k \in Keys : Get(k) \/ Forget(k)
====
