---- MODULE ToolsCases ----
EXTENDS Tools
IsOdd(n) == n % 2 = 1
KeepCases == {<< <<1, 2, 3>>, "IsOdd" >>}
FirstCases == << << <<>> >>, << <<7, 8>> >> >>
OwnerCases == {<<0>>, <<1>>}
DescribeCases == {<< <<[rank |-> 1, up |-> TRUE], [rank |-> 2, up |-> FALSE]>> >>}
EchoCases == {<<"</script><img src=x onerror=alert(1)> & ]]> \"\"\" \\ {{ 7 * 7 }} 100%">>}
UnboundCases == {<<1>>}
====
