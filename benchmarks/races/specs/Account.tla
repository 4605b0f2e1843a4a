------------------------------- MODULE Account ------------------------------
(***************************************************************************)
(* A bank account whose balance stays between 0 and Limit.                 *)
(*                                                                         *)
(* A call that is disabled here raises an exception there.                 *)
(***************************************************************************)
EXTENDS Naturals

CONSTANTS Amounts, Limit

VARIABLE balance

Init == balance = 0

Deposit(amount) ==
    /\ balance + amount <= Limit
    /\ balance' = balance + amount

Withdraw(amount) ==
    /\ balance >= amount
    /\ balance' = balance - amount

Next == \E amount \in Amounts : Deposit(amount) \/ Withdraw(amount)

=============================================================================
