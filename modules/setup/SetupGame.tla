------------------------------ MODULE SetupGame ------------------------------
(***************************************************************************)
(* Setup as a state machine, built from the relations of SetupContracts.   *)
(* Each action is one thing that the players can ask for. Next also offers *)
(* requests that the rules forbid, which an implementation must refuse.    *)
(***************************************************************************)
EXTENDS SetupContracts

CONSTANTS Cards,            \* card identifier -> what is printed on it
          DeckLists,        \* the decks that the seats may bring, each a pile for each seat
          Extras,           \* the cards that each seat keeps outside its deck
          DeckOrders(_),    \* the shuffled decks to try in a state, legal or not
          PileOrders(_, _), \* the same for the redraw of a seat
          EffectsAt(_)      \* the card effects to try at a stage

VARIABLE setup

Init ==
    \E profiles \in [SetupPlayers -> DOMAIN Cards], decks \in DeckLists :
        /\ SetupInitialProfilesLegal(profiles, Cards)
        /\ setup = SetupStart(profiles, decks, Extras)

-----------------------------------------------------------------------------
(* Card effects that replace a standard step *)

Resolved(before, effect) ==
    LET onward == [before EXCEPT !.stage = SetupSuccessor(@)]
    IN  CASE effect = "Windfall" -> [onward EXCEPT !.pool.SideA = @ + 2]
          [] effect = "DenyRedraw" -> [onward EXCEPT !.redrawn = @ \cup {"SideA"}]
          [] effect = "Restart" -> [before EXCEPT !.stage = "PlaceProfiles"] \* never the successor

Resolves(before, after, witness) == after = Resolved(before, witness.effect)

-----------------------------------------------------------------------------
(* Actions. SetupNext only judges a step, so each action proposes one first. *)

Standard(witness) ==
    /\ SetupStandardNext(setup, setup', witness)
    /\ SetupNext(setup, setup', witness, Resolves)

RedrawStages == {"RedrawSideA", "RedrawSideB"}

Decides(seat) == setup.stage \in RedrawStages /\ SetupStageActor(setup.stage) = seat

Proceed ==
    /\ setup.stage \notin RedrawStages \cup {"Shuffle"}
    /\ Standard([overrideRequired |-> FALSE])

Shuffle(decks) ==
    /\ setup.stage = "Shuffle"
    /\ Standard([overrideRequired |-> FALSE, deck |-> decks])

KeepHand(seat) ==
    /\ Decides(seat)
    /\ Standard([overrideRequired |-> FALSE, redraw |-> FALSE])

Redraw(seat, pile) ==
    /\ Decides(seat)
    /\ Standard([overrideRequired |-> FALSE, redraw |-> TRUE, deck |-> pile])

Override(effect) ==
    /\ setup' = Resolved(setup, effect)
    /\ SetupNext(setup, setup', [overrideRequired |-> TRUE, effect |-> effect], Resolves)

Next ==
    \/ Proceed
    \/ \E decks \in DeckOrders(setup) : Shuffle(decks)
    \/ \E seat \in SetupPlayers :
          \/ KeepHand(seat)
          \/ \E pile \in PileOrders(setup, seat) : Redraw(seat, pile)
    \/ \E effect \in EffectsAt(setup.stage) : Override(effect)

TypeOK == SetupViewType(setup)

=============================================================================
