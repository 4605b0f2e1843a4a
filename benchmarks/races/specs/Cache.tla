-------------------------------- MODULE Cache -------------------------------
(***************************************************************************)
(* A cache that makes room by dropping its least recently used key.        *)
(*                                                                         *)
(* To set or to get a key is to use it.  Get and Delete raise an exception *)
(* for a key that is not there.                                            *)
(***************************************************************************)
EXTENDS Naturals, Sequences

CONSTANTS Keys, Values, MaxSize

VARIABLES
    order,  \* the keys, least recently used first
    data    \* for each of those keys, its value

Elements(sequence) == {sequence[i] : i \in DOMAIN sequence}

Without(key) == SelectSeq(order, LAMBDA other : other # key)

Init ==
    /\ order = <<>>
    /\ data = [key \in {} |-> 0]

Set(key, value) ==
    LET others == Without(key)
        kept == IF Len(others) = MaxSize THEN Tail(others) ELSE others
    IN  /\ order' = Append(kept, key)
        /\ data' = [k \in Elements(kept) \cup {key} |->
                        IF k = key THEN value ELSE data[k]]

Get(key) ==
    /\ key \in Elements(order)
    /\ order' = Append(Without(key), key)
    /\ UNCHANGED data

Delete(key) ==
    /\ key \in Elements(order)
    /\ order' = Without(key)
    /\ data' = [k \in Elements(order) \ {key} |-> data[k]]

Next ==
    \E key \in Keys :
        \/ \E value \in Values : Set(key, value)
        \/ Get(key)
        \/ Delete(key)

=============================================================================
