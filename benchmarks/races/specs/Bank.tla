-------------------------------- MODULE Bank --------------------------------
(***************************************************************************)
(* Two accounts, between which money moves one coin at a time.             *)
(*                                                                         *)
(* A transfer from an empty account raises an exception.                   *)
(***************************************************************************)
EXTENDS Naturals

CONSTANT Opening  \* the balance with which each account starts

VARIABLE balances

Accounts == {"a", "b"}

Sum == balances["a"] + balances["b"]

Init == balances = [account \in Accounts |-> Opening]

Transfer(source, target) ==
    /\ balances[source] > 0
    /\ balances' = [balances EXCEPT ![source] = @ - 1, ![target] = @ + 1]

\* This call returns Sum.
Total == balances' = balances

Next ==
    \/ \E source \in Accounts :
           \E target \in Accounts \ {source} : Transfer(source, target)
    \/ Total

=============================================================================
