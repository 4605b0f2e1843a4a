-------------------------------- MODULE Queue --------------------------------
(***************************************************************************)
(* The class queue.Queue of Python's standard library.                     *)
(*                                                                         *)
(* Modelled: put_nowait, get_nowait and task_done on a bounded queue.  A   *)
(* call that is disabled here raises an exception there.                   *)
(* Left out: threads, blocking calls and join.                             *)
(***************************************************************************)
EXTENDS Naturals, Sequences

CONSTANTS
    Items,    \* what may be put
    MaxSize,  \* how many items the queue holds, at least 1
    Nothing   \* no item

VARIABLES
    items,       \* oldest first
    unfinished,  \* how many puts still lack their task_done
    got          \* what the last get returned

Init ==
    /\ items = <<>>
    /\ unfinished = 0
    /\ got = Nothing

Put(item) ==
    /\ Len(items) < MaxSize
    /\ items' = Append(items, item)
    /\ unfinished' = unfinished + 1
    /\ UNCHANGED got

Get ==
    /\ items # <<>>
    /\ got' = Head(items)
    /\ items' = Tail(items)
    /\ UNCHANGED unfinished

\* The queue only counts: a task may be marked as done before anyone gets it.
TaskDone ==
    /\ unfinished > 0
    /\ unfinished' = unfinished - 1
    /\ UNCHANGED <<items, got>>

Next ==
    \/ \E item \in Items : Put(item)
    \/ Get
    \/ TaskDone

==============================================================================
