---- MODULE Queue ----
EXTENDS Naturals, Sequences
CONSTANT Size
VARIABLES items, got
Init == items = <<>> /\ got = 0
Put(item) == Len(items) < Size /\ items' = Append(items, item) /\ UNCHANGED got
Get == items # <<>> /\ got' = Head(items) /\ items' = Tail(items)
Next == Get \/ \E item \in {1, 2} : Put(item)
====
