---- MODULE Tasks ----
\* A queue with one consumer. A task that it has got, and has not called done, outlives a crash.
EXTENDS Naturals, Sequences
CONSTANTS Items, Size
VARIABLES waiting, taken, size
Init == waiting = <<>> /\ taken = <<>> /\ size = 0
Put(item) == /\ Len(taken \o waiting) < Size
             /\ waiting' = Append(waiting, item)
             /\ size' = size + 1
             /\ UNCHANGED taken
Get == /\ taken = <<>> /\ waiting # <<>>
       /\ taken' = <<Head(waiting)>>
       /\ waiting' = Tail(waiting)
       /\ size' = size - 1
Done == taken # <<>> /\ taken' = <<>> /\ UNCHANGED <<waiting, size>>
Crash == /\ waiting' = taken \o waiting
         /\ size' = Len(taken \o waiting)
         /\ taken' = <<>>
Next == Get \/ Done \/ Crash \/ \E item \in Items : Put(item)
====
