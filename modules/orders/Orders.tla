------------------------------- MODULE Orders -------------------------------
(***************************************************************************)
(* A shop that takes orders for one product, and never sells more than it  *)
(* has.                                                                    *)
(*                                                                         *)
(* Modelled: each call as one step, at the moment when it commits.  A call *)
(* that is disabled here raises an exception there.                        *)
(* Left out: connections, transactions, locks, payment and shipping.       *)
(***************************************************************************)
EXTENDS Naturals

CONSTANTS
    Ids,         \* the names that customers give their orders
    Quantities,  \* how much one order may ask for
    Supply       \* the stock with which the shop opens

VARIABLES
    stock,  \* how much is left
    orders  \* the quantity of each open order, by its id

Init ==
    /\ stock = Supply
    /\ orders = [id \in {} |-> 0]

Place(id, quantity) ==
    /\ id \notin DOMAIN orders
    /\ quantity <= stock
    /\ stock' = stock - quantity
    /\ orders' = [other \in DOMAIN orders \cup {id} |->
                      IF other = id THEN quantity ELSE orders[other]]

Cancel(id) ==
    /\ id \in DOMAIN orders
    /\ stock' = stock + orders[id]
    /\ orders' = [other \in DOMAIN orders \ {id} |-> orders[other]]

Next ==
    \/ \E id \in Ids, quantity \in Quantities : Place(id, quantity)
    \/ \E id \in Ids : Cancel(id)

TypeOK ==
    /\ stock \in 0..Supply
    /\ DOMAIN orders \subseteq Ids
    /\ \A id \in DOMAIN orders : orders[id] \in Quantities

RECURSIVE Ordered(_)
Ordered(ids) ==
    IF ids = {} THEN 0
    ELSE LET id == CHOOSE any \in ids : TRUE IN orders[id] + Ordered(ids \ {id})

NothingIsLost == stock + Ordered(DOMAIN orders) = Supply

=============================================================================
