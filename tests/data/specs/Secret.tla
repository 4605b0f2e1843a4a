---- MODULE Secret ----
\* The secret is chosen unseen, at the start or by Toss, and shown later.
VARIABLES secret, stage, shown
Init == secret \in {"heads", "tails"} /\ stage = "new" /\ shown = "none"
Toss == stage = "new" /\ stage' = "tossed" /\ secret' \in {"heads", "tails"} /\ UNCHANGED shown
Show == shown = "none" /\ stage' = "shown" /\ shown' = secret /\ UNCHANGED secret
Again == shown # "none" /\ shown' = secret /\ UNCHANGED <<secret, stage>>
Next == Toss \/ Show \/ Again
====
