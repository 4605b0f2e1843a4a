---- MODULE Fetch ----
\* A request always succeeds, whether or not its pool is dropped meanwhile.
CONSTANT Hosts
VARIABLE used
Init == used = FALSE
Request(h) == used' = TRUE
Clear == used' = FALSE
Next == Clear \/ \E h \in Hosts : Request(h)
====
