---- MODULE Slots ----
\* At most Limit connections are in use, and Connect waits only while that many are.
EXTENDS Naturals
CONSTANT Limit
VARIABLE used
Init == used = 0
Connect == used < Limit /\ used' = used + 1
Release == used > 0 /\ used' = used - 1
Next == Connect \/ Release
====
