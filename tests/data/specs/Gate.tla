-------------------------------- MODULE Gate --------------------------------
\* Nobody ever passes. The code makes a caller wait until the gate is shut, and then refuses it.
VARIABLE closed

Init == closed = FALSE

Pass == closed = TRUE /\ closed = FALSE /\ closed' = TRUE

Shut == closed' = TRUE

Next == Pass \/ Shut
=============================================================================
