---- MODULE Queue ----
\* A bounded queue: Put waits while it is full, and Get while it is empty.
EXTENDS Naturals, Sequences
CONSTANTS Items, Size
VARIABLE items
Init == items = <<>>
Put(item) == Len(items) < Size /\ items' = Append(items, item)
Get == items # <<>> /\ items' = Tail(items)
Next == Get \/ \E item \in Items : Put(item)
====
