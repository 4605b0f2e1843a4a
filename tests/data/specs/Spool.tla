-------------------------------- MODULE Spool --------------------------------
(* Lines wait in a buffer of two until Flush moves the oldest to the disk. *)
EXTENDS Naturals, Sequences
VARIABLES buffer, disk

Init == buffer = <<>> /\ disk = <<>>

Write(line) ==
    /\ Len(buffer) < 2
    /\ buffer' = Append(buffer, line)
    /\ UNCHANGED disk

Flush ==
    /\ buffer # <<>>
    /\ disk' = Append(disk, Head(buffer))
    /\ buffer' = Tail(buffer)

Read == disk # <<>> /\ disk' = Tail(disk) /\ UNCHANGED buffer

Next == Flush \/ Read \/ \E line \in {"a", "b"} : Len(buffer \o disk) < 3 /\ Write(line)
==============================================================================
