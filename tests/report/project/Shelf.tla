---- MODULE Shelf ----
\* A shelf for two books. `lent` is the last book taken, and `log` only records.
EXTENDS Naturals, Sequences
CONSTANTS Books, Nothing
VARIABLES shelf, lent, log

Init == shelf = <<>> /\ lent = Nothing /\ log = [last |-> "none", size |-> 0]

Put(book) ==
    /\ Len(shelf) < 2
    /\ shelf' = Append(shelf, [book |-> book, read |-> FALSE])
    /\ log' = [last |-> "put", size |-> Len(shelf) + 1]
    /\ UNCHANGED lent

Take ==
    /\ shelf # <<>>
    /\ lent' = Head(shelf).book
    /\ shelf' = Tail(shelf)
    /\ log' = [last |-> "take", size |-> Len(shelf) - 1]

Burn == Len(shelf) > 5 /\ shelf' = <<>> /\ UNCHANGED <<lent, log>>

Next == (\E book \in Books : Put(book)) \/ Take \/ Burn
====
