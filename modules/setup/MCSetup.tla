------------------------------- MODULE MCSetup -------------------------------
(* The cards, decks and choices with which TLC explores SetupGame. *)
EXTENDS SetupGame

Printed(name, seat, kind) ==
    [name |-> name, owner |-> seat, side |-> seat, kind |-> kind,
     subtypes |-> {}, profileFamily |-> "Ordinary"]

Profile(name, seat, family) == [Printed(name, seat, "Profile") EXCEPT !.profileFamily = family]

Trait(name) == [Printed(name, "SideB", "Support") EXCEPT !.subtypes = {"Trait"}]

MCCards ==
    [warden  |-> Profile("Warden", "SideA", "Ordinary"),
     keeper  |-> Profile("Keeper", "SideA", "Ordinary"),
     dawn    |-> Profile("Dawn", "SideA", "LockedProfile"),
     dusk    |-> Profile("Dusk", "SideA", "LockedProfile"),
     ebb     |-> Profile("Ebb", "SideA", "SelectableProfile"),
     flow    |-> Profile("Flow", "SideA", "SelectableProfile"),
     scout   |-> Profile("Scout", "SideB", "Ordinary"),
     outlaw  |-> Profile("Outlaw", "SideB", "Ordinary"),
     sun     |-> Profile("Sun", "SideB", "LockedProfile"),
     moon    |-> Profile("Moon", "SideB", "LockedProfile"),
     fox     |-> Profile("Fox", "SideB", "SelectableProfile"),
     owl     |-> Profile("Owl", "SideB", "SelectableProfile"),
     a       |-> Printed("Gate", "SideA", "Barrier"),
     b       |-> Printed("Mill", "SideA", "Facility"),
     c       |-> Printed("Raid", "SideA", "Plan"),
     d       |-> Printed("Crown", "SideA", "Objective"),
     e       |-> Printed("Ward", "SideA", "Attachment"),
     x       |-> Printed("Dash", "SideB", "Action"),
     y       |-> Printed("Rope", "SideB", "Equipment"),
     z       |-> Printed("Feint", "SideB", "Technique"),
     w       |-> Printed("Guide", "SideB", "Support"),
     bomb    |-> Printed("Bomb", "SideB", "Equipment"),
     bold    |-> Trait("Bold"),
     calm    |-> Trait("Calm"),
     keen    |-> Trait("Keen"),
     keen2   |-> Trait("Keen"),
     \* Each of the rest breaks one rule.
     loan    |-> [Profile("Envoy", "SideB", "Ordinary") EXCEPT !.owner = "SideA"],
     spy     |-> [Profile("Spy", "SideB", "LockedProfile") EXCEPT !.owner = "SideA"],
     stolen  |-> [Printed("Gate", "SideA", "Barrier") EXCEPT !.owner = "SideB"],
     foreign |-> [Printed("Dash", "SideB", "Action") EXCEPT !.owner = "SideA"],
     misprint |-> Printed("Dash", "SideA", "Action")]

MCBanned == {"outlaw", "bomb"}

Seats(forA, forB) == [SideA |-> forA, SideB |-> forB]

Entry(profiles, decks, extras) == [profiles |-> profiles, decks |-> decks, extras |-> extras]

\* Every deck has duplicates. Five cards are just enough for a hand, and four are too few.
Plain ==
    {Entry(Seats("warden", "scout"), decks, Seats({}, {})) : decks \in
        {Seats(<<"a", "b", "a", "c", "d", "b", "e">>, <<"x", "y", "x", "z", "w">>),
         Seats(<<"a", "b", "a", "b">>, <<"x", "y", "x", "y", "x", "y">>),
         Seats(<<"a", "b", "a", "b", "a", "b">>, <<"x", "y", "x", "y">>)}}

\* A deck of one card five times has one order, which keeps the games with extras small.
Fives == Seats(<<"a", "a", "a", "a", "a">>, <<"x", "x", "x", "x", "x">>)

WithTraits ==
    Entry(Seats("ebb", "sun"), Fives, Seats({"flow"}, {"moon", "bold", "calm", "keen", "keen2"}))

WithSpares == Entry(Seats("dawn", "fox"), Fives, Seats({"dusk"}, {"owl", "scout"}))

Illegal ==
    {[WithTraits EXCEPT !.profiles.SideB = card] : card \in {"loan", "outlaw", "x", "unknown", "moon"}}
    \cup {[WithTraits EXCEPT !.decks.SideA[3] = card] :
            card \in {"stolen", "foreign", "misprint", "warden", "unknown"}}
    \cup {[WithTraits EXCEPT !.decks.SideB[5] = card] : card \in {"bomb", "bold", "a"}}
    \cup {[WithSpares EXCEPT !.extras.SideA = @ \cup {card}] : card \in {"ebb", "spy", "a"}}
    \cup {[WithSpares EXCEPT !.extras.SideB = @ \cup cards] : cards \in
            {{"loan"}, {"outlaw"}, {"unknown"}, {"bold", "keen", "keen2"}, {"bold", "calm", "w"}}}
    \cup {Entry(Seats("warden", "scout"), Fives, Seats({"keeper"}, {})),
          Entry(Seats("scout", "warden"), Fives, Seats({}, {}))}

MCEntries == Plain \cup {WithTraits, WithSpares} \cup Illegal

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

MCPicks(state, seat) ==
    IF state.extras[seat] = {}
       \/ state.stage \notin
            {"ProfileEffectsSideA", "ProfileEffectsSideB", "RedrawSideA", "BeginGame", "Done"}
    THEN {}
    ELSE ProfilesAmong(state.extras[seat]) \cup {state.profile[seat], "outlaw"}

MCEffectsAt(state) ==
    CASE state.stage = "ProfileEffectsSideA" /\ state.extras.SideA = {} -> {"Restart", "Windfall"}
      [] state.stage = "ProfileEffectsSideB" -> {"Restart", "DenyRedraw"}
      [] OTHER -> {"Restart"}

=============================================================================
