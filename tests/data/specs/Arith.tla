---- MODULE Arith ----
EXTENDS Integers, Sequences
MaxSize == 3
Colours == {"red", "blue"}
IsEven(n) == n % 2 = 0
Share(total, n) == total \div n
Twice(f(_), n) == f(f(n))
Pair(a, b) == [low |-> a, both |-> <<a, b>>]
Untried(n) == n
====
