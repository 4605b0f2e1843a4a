------------------------------- MODULE Buffer -------------------------------
(***************************************************************************)
(* A bounded buffer between producers and consumers.                       *)
(*                                                                         *)
(* Modelled: each call as one step, at the moment when it takes effect.  A *)
(* call that is disabled here waits there, until another call enables it.  *)
(* Left out: the callers, and the locks and conditions that they wait on.  *)
(***************************************************************************)
EXTENDS Naturals, Sequences

CONSTANTS
    Items,    \* what may be put
    Capacity  \* how many items the buffer holds, at least 1

VARIABLE items  \* oldest first

Init == items = <<>>

Put(item) ==
    /\ Len(items) < Capacity
    /\ items' = Append(items, item)

Get ==
    /\ items # <<>>
    /\ items' = Tail(items)

Next ==
    \/ \E item \in Items : Put(item)
    \/ Get

TypeOK == items \in Seq(Items)

NeverOverfull == Len(items) <= Capacity

=============================================================================
