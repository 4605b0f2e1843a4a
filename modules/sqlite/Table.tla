-------------------------------- MODULE Table --------------------------------
(***************************************************************************)
(* A table with a primary key, as Python's sqlite3 shows it by default.    *)
(*                                                                         *)
(* Modelled: one connection that inserts, updates, deletes, commits and    *)
(* rolls back, and a second one that reads.                                *)
(* Left out: a second writer, locks, savepoints and crashes.               *)
(***************************************************************************)
CONSTANTS Keys, Values

VARIABLES
    rows,           \* the pairs <<key, value>> that the writer sees
    committed,      \* those that the reader sees
    inTransaction,  \* whether the writer has a transaction open
    violated        \* whether its last call violated the primary key

Without(key) == {row \in rows : row[1] # key}

Taken(key) == \E row \in rows : row[1] = key

Init ==
    /\ rows = {}
    /\ committed = {}
    /\ inTransaction = FALSE
    /\ violated = FALSE

\* Each statement opens a transaction, even one that fails or matches no row.
Write(after, violation) ==
    /\ rows' = after
    /\ inTransaction' = TRUE
    /\ violated' = violation
    /\ UNCHANGED committed

Insert(key, value) ==
    Write(IF Taken(key) THEN rows ELSE rows \cup {<<key, value>>}, Taken(key))

Update(key, value) ==
    Write(IF Taken(key) THEN Without(key) \cup {<<key, value>>} ELSE rows, FALSE)

Delete(key) == Write(Without(key), FALSE)

Settle(kept) ==
    /\ rows' = kept
    /\ committed' = kept
    /\ inTransaction' = FALSE
    /\ violated' = FALSE

Commit == Settle(rows)

Rollback == Settle(committed)

Next ==
    \/ \E key \in Keys, value \in Values : Insert(key, value) \/ Update(key, value)
    \/ \E key \in Keys : Delete(key)
    \/ Commit
    \/ Rollback

==============================================================================
