---- MODULE Depot ----
\* Operators that random arguments do not get through, for the tests of generated cases.
EXTENDS Integers, Sequences, FiniteSets

Items(seq) == {seq[i] : i \in 1..Len(seq)}
Fee(weight, zone) == IF zone = "far" /\ weight > 1500 THEN 9 ELSE IF weight = 0 THEN 0 ELSE 4
Holder(parcel, owners) == owners[parcel.id].name

Moves(before, after, id) ==
    /\ before.stage = "Open"
    /\ id \in before.waiting
    /\ after = [before EXCEPT !.waiting = @ \ {id}, !.loaded = Append(@, id)]

Reorders(queue, other) ==
    /\ Len(queue) >= 7
    /\ Len(other) = Len(queue)
    /\ Cardinality(Items(queue)) = Len(queue)
    /\ Items(other) = Items(queue)

AllPass(ids, passes(_)) == \A id \in ids : passes(id)
Twice(f(_), n) == f(f(n + 1))
IsFull(shelf) == \A slot \in 1..4 : shelf[slot] > 0
Placed(shelf, slot) == [shelf EXCEPT ![slot] = Len(shelf)]

RECURSIVE Factorial(_)
Factorial(n) == IF n = 0 THEN 1 ELSE n * Factorial(n - 1)
Triangle[n \in Nat] == IF n = 0 THEN 0 ELSE n + Triangle[n - 1]
====
