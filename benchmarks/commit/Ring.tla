-------------------------------- MODULE Ring --------------------------------
(* A thousand states on one cycle, with three transitions from each.         *)
EXTENDS Naturals
VARIABLE x

Init == x = 0
Move(by) == x' = (x + by) % 1000
Next == \E by \in 1..3 : Move(by)
=============================================================================
