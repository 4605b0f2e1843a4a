-------------------------------- MODULE Lazy --------------------------------
(***************************************************************************)
(* A client that opens its one connection when that is first needed.       *)
(***************************************************************************)
VARIABLE opened  \* how many connections have been opened

Init == opened = 0

\* This call returns the number of the connection.
Connect == opened' = 1

Next == Connect

=============================================================================
