---- MODULE Fetch ----
\* A request always succeeds. The last host is in the state so that each idle connection is met.
CONSTANT Hosts
VARIABLE last
Init == last = "none"
Request(h) == last' = h
Next == \E h \in Hosts : Request(h)
====
