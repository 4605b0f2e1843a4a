---- MODULE Dice ----
\* The code chooses the roll and the hidden `bias`. `owner` is a model value or its name.
EXTENDS Naturals
CONSTANT Nobody
VARIABLES face, score, bias, owner

Init == face = 0 /\ score = 0 /\ bias \in {0, 100} /\ owner = "Nobody"
Roll == face = 0 /\ face' \in 1..8 /\ UNCHANGED <<score, bias, owner>>
Score == face > 0 /\ score = 0 /\ score' = face + bias /\ UNCHANGED <<face, bias, owner>>
Leave == score > 0 /\ \E tip \in {1, 2} : score' = tip /\ owner' = Nobody /\ UNCHANGED <<face, bias>>
Cash == bias = 100 /\ face = 0 /\ face' = 8 /\ UNCHANGED <<score, bias, owner>>
Play == Roll \/ Score
Next == Play \/ Leave \/ Cash \/ UNCHANGED <<face, score, bias, owner>>
====
