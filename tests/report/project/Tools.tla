---- MODULE Tools ----
EXTENDS Naturals, Sequences
CONSTANT Nobody

Limit == 3
Keep(items, Test(_)) == SelectSeq(items, Test)
First(items) == Head(items)
Owner(n) == CASE n = 0 -> Nobody [] OTHER -> "Nobody"
Describe(cards) == [size |-> Len(cards), all |-> {cards[i] : i \in DOMAIN cards}, note |-> "x"]
Echo(text) == text
Unbound(n) == n
====
