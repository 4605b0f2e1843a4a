---- MODULE Quota ----
\* Within one window, the first Limit hits are allowed and the others are not.
EXTENDS Naturals
CONSTANT Limit
VARIABLE left
Init == left = Limit
Hit == left' = IF left > 0 THEN left - 1 ELSE 0
Pause == UNCHANGED left
Next == Hit \/ Pause
====
