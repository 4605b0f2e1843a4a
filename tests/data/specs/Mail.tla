---- MODULE Mail ----
EXTENDS Naturals
CONSTANTS Users, Nobody
VARIABLES box, reader, log
vars == <<box, reader, log>>
Init == box = {} /\ reader = Nobody /\ log = [count |-> 0, last |-> 0]
Send(user) == /\ log.count < 2
              /\ \E n \in {1, 2} : /\ box' = box \cup {[to |-> user, n |-> n]}
                                   /\ log' = [count |-> log.count + 1, last |-> n]
              /\ UNCHANGED reader
Read(user) == \E mail \in box : mail.to = user /\ box' = box \ {mail} /\ reader' = user /\ UNCHANGED log
Close == reader # Nobody /\ reader' = Nobody /\ UNCHANGED <<box, log>>
Act(user) == Send(user) \/ Read(user)
Next == Close \/ UNCHANGED vars \/ \E user \in Users : Act(user)
====
