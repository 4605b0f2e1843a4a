---- MODULE ArithCases ----
EXTENDS Arith
Inc(n) == n + 1
IsEvenCases == {<<n>> : n \in 0..5}
ShareCases == {6, 7} \X {0, 1, 2}
TwiceCases == {<<"Inc", 1>>, <<"Inc", 5>>}
PairCases == << <<1, 2>>, <<"a", TRUE>> >>
====
