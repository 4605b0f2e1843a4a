---- MODULE Notes ----
\* A table with at most one note for each title.
CONSTANT Titles
VARIABLE titles
Init == titles = {}
Write(title) == titles' = titles \cup {title}
Erase(title) == titles' = titles \ {title}
Next == \E title \in Titles : Write(title) \/ Erase(title)
====
