------------------------------- MODULE MCSetup -------------------------------
(* The cards, decks and choices with which TLC explores SetupGame. *)
EXTENDS SetupGame

Printed(name, owner, side, kind) ==
    [name |-> name, owner |-> owner, side |-> side, kind |-> kind,
     subtypes |-> {}, profileFamily |-> "Ordinary"]

\* Only the first two are legal profiles, so Init has something to rule out.
MCCards ==
    [warden |-> Printed("Warden", "SideA", "SideA", "Profile"),
     scout |-> Printed("Scout", "SideB", "SideB", "Profile"),
     loan |-> Printed("Envoy", "SideA", "SideB", "Profile"),
     gate |-> Printed("Gate", "SideA", "SideA", "Barrier")]

\* Every deck has duplicates. Five cards are just enough for a hand, and four are too few.
MCDeckLists ==
    {[SideA |-> <<"a", "b", "a", "c", "d", "b", "e">>, SideB |-> <<"x", "y", "x", "z", "w">>],
     [SideA |-> <<"a", "b", "a", "b">>, SideB |-> <<"x", "y", "x", "y", "x", "y">>],
     [SideA |-> <<"a", "b", "a", "b", "a", "b">>, SideB |-> <<"x", "y", "x", "y">>]}

MCExtras == [SideA |-> {}, SideB |-> {"trait"}]

-----------------------------------------------------------------------------
(* What is offered. Cuts stand for all shuffles: they move every card to   *)
(* every place, and keep the model small.                                  *)

Cuts(pile) == {SubSeq(pile, at + 1, Len(pile)) \o SubSeq(pile, 1, at) : at \in DOMAIN pile}

\* A card lost, a card gained, and a card turned into its neighbour.
Tampered(pile) == {Tail(pile), Append(pile, Head(pile)), [pile EXCEPT ![1] = pile[2]]}

Orders(pile) == Cuts(pile) \cup Tampered(pile)

MCDeckOrders(state) ==
    IF state.stage = "Shuffle"
    THEN [SideA : Orders(state.deck.SideA), SideB : Orders(state.deck.SideB)]
    ELSE {state.deck}

MCPileOrders(state, seat) ==
    LET all == state.deck[seat] \o state.hand[seat]
    IN  IF state.stage \in RedrawStages /\ SetupStageActor(state.stage) = seat
        THEN Orders(all) \cup {state.deck[seat]}
        ELSE {all}

MCEffectsAt(stage) ==
    CASE stage = "ProfileEffectsSideA" -> {"Restart", "Windfall"}
      [] stage = "ProfileEffectsSideB" -> {"Restart", "DenyRedraw"}
      [] OTHER -> {"Restart"}

=============================================================================
