---- MODULE Bet ----
\* Whether Collect is enabled depends on a variable that a driver may hide.
VARIABLES won, stage
Init == won = FALSE /\ stage = "new"
Toss == stage = "new" /\ stage' = "tossed" /\ (won' = TRUE \/ won' = FALSE)
Collect == stage = "tossed" /\ won /\ stage' = "paid" /\ UNCHANGED won
Next == Toss \/ Collect
====
