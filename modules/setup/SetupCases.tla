----------------------------- MODULE SetupCases -----------------------------
(***************************************************************************)
(* Arguments for every operator of SetupContracts. TLC gives the results.  *)
(*                                                                         *)
(* Small domains are tried whole. Large ones start from a legal call and   *)
(* spoil one thing at a time, so that each condition decides some case.    *)
(* No case uses an operator of SetupContracts: a change there cannot move  *)
(* the cases, and shows up under the name of what it affects.              *)
(***************************************************************************)
EXTENDS SetupContracts, Integers

\* A model value. TLC can compare it with anything, so a type test on it is FALSE, not undefined.
CONSTANT Junk

Seats == {"SideA", "SideB"}
Anyone == Seats \cup {"none"}
AnyName == Anyone \cup {"Bank"}
Both(a, b) == [SideA |-> a, SideB |-> b]
Singly(values) == {<<value>> : value \in values}
Without(table, key) == [k \in DOMAIN table \ {key} |-> table[k]]

\* The record, and its copies that take one field from `other'.
OneOff(record, other) ==
    {record} \cup {[record EXCEPT ![field] = other[field]] : field \in DOMAIN other}

\* The right result, and those with one field left as it was or changed for no reason.
NearMisses(right, before, other) == OneOff(right, before) \cup OneOff(right, other)

-----------------------------------------------------------------------------
(* Seats and piles *)

SetupRolesLegalCases ==
    LET groups == SUBSET {"ann", "bob", "cat"}
    IN  (UNION {[group -> Anyone] : group \in groups}) \X groups

\* The 40 piles of up to three cards, out of three different ones.
RECURSIVE PileNumber(_)
PileNumber(n) == IF n = 0 THEN <<>> ELSE Append(PileNumber((n - 1) \div 3), 11 + ((n - 1) % 3))
SmallPiles == {PileNumber(n) : n \in 0..39}

SetupRangeCases == Singly(SmallPiles)

SetupMultiplicityCases == SmallPiles \X (11..14)

SetupPermutationCases ==
    [n \in 1..1600 |-> <<PileNumber((n - 1) \div 40), PileNumber((n - 1) % 40)>>]
    \* Strings are not piles: undefined, unless their lengths settle it first.
    \o << <<"abc", "cba">>, <<"abc", "ab">>, <<"ab", "abc">> >>

-----------------------------------------------------------------------------
(* Cards *)

CardKinds == {"Objective", "Facility", "Barrier", "Profile", "Plan", "Attachment",
              "Action", "Equipment", "Technique", "Support"}
Families == {"LockedProfile", "SelectableProfile"}
Rival(seat) == IF seat = "SideA" THEN "SideB" ELSE "SideA"

Profile(seat, family) ==
    [name |-> "n", owner |-> seat, side |-> seat, kind |-> "Profile",
     subtypes |-> {}, profileFamily |-> family]

Spoilt(card) ==
    OneOff(card, [owner |-> Rival(card.owner), side |-> Rival(card.side), kind |-> "Support",
                  profileFamily |-> "Ordinary"])

\* The table of cards, and its copies with one thing wrong on one of `ids'.
SpoiltAt(table, ids) ==
    UNION {{[table EXCEPT ![id] = card] : card \in Spoilt(table[id])} : id \in ids}

SetupCardKindLegalCases ==
    {<<[Profile("SideA", "Ordinary") EXCEPT !.side = side, !.kind = kind]>> :
        side \in Anyone, kind \in CardKinds \cup {"ResourceUnit"}}

OneEach == [a |-> Profile("SideA", "Ordinary"), b |-> Profile("SideB", "Ordinary")]

SetupInitialProfilesLegalCases ==
    ({Both("a", "b")} \X SpoiltAt(OneEach, {"a", "b"}))
    \cup (([Seats -> {"a", "b", "unknown"}]
           \cup {[SideA |-> "a"], [SideA |-> "a", SideB |-> "b", none |-> "b"]}) \X {OneEach})

-----------------------------------------------------------------------------
(* Objects *)

CounterKinds ==
    {"ActionPoint", "PersistentCapacityLoss", "ResourceUnit", "LiabilityMarker", "ExposureMarker"}
Forms == {"Card", "Counter"}
Zones == {"Play", "Discard", "SideAObjectiveCompletion", "SideBObjectiveCompletion",
          "SideADeck", "SideBDeck", "SideAHand", "SideBHand"}

\* Each card is printed for one side and owned by the other, so the two cannot be mixed up.
Lent == [a |-> [OneEach.a EXCEPT !.owner = "SideB"], b |-> [OneEach.b EXCEPT !.owner = "SideA"]]

PlainObject ==
    [form |-> "Card", kind |-> "Facility", zone |-> "Play", card |-> "a", placedBy |-> "SideA",
     host |-> 0, face |-> "Up", deployed |-> FALSE, activated |-> FALSE]

\* The plain object with each choice of some of its fields.
Objects(choices) ==
    {[field \in DOMAIN PlainObject |->
        IF field \in DOMAIN choice THEN choice[field] ELSE PlainObject[field]] : choice \in choices}

\* The last two are undefined: an unknown card, and a number, which TLC cannot compare with "none".
SetupOwnerCases ==
    LET cards == <<"a", "b", "none", "unknown", 7>>
    IN  [n \in DOMAIN cards |-> <<[PlainObject EXCEPT !.card = cards[n]], Lent>>]

SetupCardControllerCases ==
    LET known == [zone : Zones, kind : {"Objective", "Plan", "Action"}, placedBy : Seats,
                  card : {"a", "b", "none"}]
        unknown == [zone : {"Play", "Discard", "SideBObjectiveCompletion"}, kind : {"Objective"},
                    card : {"unknown"}]
    IN  (Objects(known) \cup Objects(unknown)) \X {Lent}

\* A hosted marker or action point meets two guards at once.
SetupCounterControllerCases ==
    Objects([form : {"Counter"}, kind : CounterKinds \cup {"Plan"}, host : -1..1])
    \X Anyone \X AnyName

DefaultAbilityControllerCases ==
    Objects([form : Forms, kind : {"Objective", "Plan"}]) \X Anyone \X AnyName

SetupEffectExecutorCases == Anyone \X AnyName

SetupPlayerCounterCostExceptionCases ==
    Singly(Objects([form : Forms, kind : CounterKinds, host : -1..1]))

SetupMayUseForCostCases ==
    Seats \X Objects([form : Forms, kind : CounterKinds, host : 0..1]) \X Anyone \X BOOLEAN

SetupRetainsPrintedCharacteristicsCases ==
    Objects([form : Forms, deployed : BOOLEAN, face : {"Up", "Down", "NA"},
             card : {"a", "b", "none"}]) \X {Lent}

DefaultActiveCases ==
    LET inPlay == [kind : CardKinds, face : {"Up", "Down", "NA"}, card : {"a", "b"},
                   deployed : BOOLEAN, activated : BOOLEAN]
        anywhere == [form : Forms, zone : Zones, kind : {"Objective", "Profile"},
                     face : {"Up", "Down"}]
        unknown == [card : {"unknown"}, kind : {"Plan", "Facility"}, deployed : BOOLEAN,
                    activated : BOOLEAN]
    IN  ((Objects(inPlay) \cup Objects(unknown)) \X {TRUE} \X {Lent})
        \cup (Objects(anywhere) \X BOOLEAN \X {Lent})

-----------------------------------------------------------------------------
(* Stages and states *)

Route == <<"PlaceProfiles", "ProfileEffectsSideA", "ProfileEffectsSideB", "CreateBank",
           "TakeResourceUnits", "Shuffle", "DrawHands", "RedrawSideA", "RedrawSideB",
           "BeforeSideAFirstTurn", "BeginGame", "Done", "NoSuccessor">>
Stops == {Route[n] : n \in DOMAIN Route}
Following(stage) ==
    IF stage = "NoSuccessor" THEN stage ELSE Route[1 + CHOOSE n \in DOMAIN Route : Route[n] = stage]

SetupSuccessorCases == Singly(Stops \cup {"AfterSetup"})

SetupStageActorCases == SetupSuccessorCases

PileA(size) == SubSeq(<<"a", "b", "a", "c", "d", "e", "f">>, 1, size)
PileB(size) == SubSeq(<<"x", "y", "x", "z", "w", "v", "u">>, 1, size)

Fresh ==
    [stage |-> "PlaceProfiles", profile |-> Both("a", "b"), profileFace |-> Both("Up", "Up"),
     profileFront |-> Both(TRUE, TRUE), deck |-> Both(PileA(7), PileB(6)),
     hand |-> Both(<<>>, <<>>), extras |-> Both({}, {}), pool |-> Both(0, 0), redrawn |-> {},
     bankReady |-> FALSE, gameStarted |-> FALSE, activePlayer |-> "none"]

\* Differs from Fresh in every field. Play never reaches it.
Odd ==
    [stage |-> "Done", profile |-> Both("p", "q"), profileFace |-> Both("Down", "Up"),
     profileFront |-> Both(TRUE, FALSE), deck |-> Both(PileA(5), PileB(7)),
     hand |-> Both(<<"g", "a">>, <<"t">>), extras |-> Both({"e"}, {}), pool |-> Both(1, 3),
     redrawn |-> {"SideB"}, bankReady |-> TRUE, gameStarted |-> TRUE, activePlayer |-> "SideB"]

At(states, stages) == {[state EXCEPT !.stage = stage] : state \in states, stage \in stages}

SetupStartCases ==
    {Fresh.profile, Both("a", "a"), [SideA |-> "a"]} \X {Fresh.deck, Both(<<>>, PileB(4))}
    \X {Fresh.extras, Odd.extras}

\* Undefined where a deck or hand is no pile, or TLC cannot compare a value with the right ones.
SetupViewTypeCases ==
    LET Vary(field, values) == [n \in DOMAIN values |-> <<[Fresh EXCEPT ![field] = values[n]]>>]
        \* A seat too few, a seat too many, and a bad value for each seat.
        Seatings(good, bad) ==
            <<[SideA |-> good], [SideA |-> good, SideB |-> good, none |-> good],
              Both(bad, good), Both(good, bad)>>
    IN  << <<Odd>> >>
        \o Vary("stage", Route)
        \o Vary("profile", Seatings("a", Junk))
        \o Vary("profileFace", Seatings("Down", "NA") \o <<Junk>>)
        \o Vary("profileFront", Seatings(FALSE, Junk) \o <<Both(1, 0)>>)
        \o Vary("deck", Seatings(<<"a">>, "abc"))
        \o Vary("hand", Seatings(<<"a">>, {"a"}))
        \o Vary("pool", Seatings(0, -1) \o <<Both(0, Junk)>>)
        \o Vary("redrawn", <<Seats, {"none"}, Anyone>>)
        \o Vary("bankReady", <<TRUE, Junk, "yes">>)
        \o Vary("gameStarted", <<TRUE, Junk, 1>>)
        \o Vary("activePlayer", <<"SideA", "SideB", "SideC", Junk>>)

-----------------------------------------------------------------------------
(* Steps *)

Reversed(pile) == [n \in DOMAIN pile |-> pile[Len(pile) + 1 - n]]
Top(pile) == SubSeq(pile, 1, IF Len(pile) < 5 THEN Len(pile) ELSE 5)
Below(pile) == SubSeq(pile, 6, Len(pile))
Redrawing == [RedrawSideA |-> "SideA", RedrawSideB |-> "SideB"]
Held(state, seat) == state.deck[seat] \o state.hand[seat]

\* Where a step would lead if nothing forbade it. This only aims the cases.
Unguarded(state, witness) ==
    LET stage == state.stage
        on == [state EXCEPT !.stage = Following(stage)]
        seat == Redrawing[stage]
    IN  CASE stage = "CreateBank" -> [on EXCEPT !.bankReady = TRUE]
          [] stage = "TakeResourceUnits" -> [on EXCEPT !.pool = Both(@.SideA + 5, @.SideB + 5)]
          [] stage = "Shuffle" -> [on EXCEPT !.deck = witness.deck]
          [] stage = "DrawHands" ->
                [on EXCEPT !.hand = [s \in Seats |-> @[s] \o Top(state.deck[s])],
                           !.deck = [s \in Seats |-> Below(@[s])]]
          [] stage \in DOMAIN Redrawing /\ witness.redraw ->
                [on EXCEPT !.hand[seat] = Top(witness.deck), !.deck[seat] = Below(witness.deck),
                           !.redrawn = @ \cup {seat}]
          [] stage = "BeginGame" -> [on EXCEPT !.gameStarted = TRUE, !.activePlayer = "SideA"]
          [] OTHER -> on

\* A witness that turns the cards over, at the stages that look at one.
Honest(state) ==
    [overrideRequired |-> FALSE, redraw |-> TRUE, units |-> 2,
     deck |-> IF state.stage \in DOMAIN Redrawing
              THEN Reversed(Held(state, Redrawing[state.stage]))
              ELSE [seat \in Seats |-> Reversed(state.deck[seat])]]

\* Two legal orders; then a card lost, one gained, and one turned into another of the same pile.
Reorderings(pile) ==
    {pile, Reversed(pile), Tail(pile), Append(pile, "a"), [pile EXCEPT ![1] = pile[2]]}

Witnesses(state) ==
    LET With(decks) == {[Honest(state) EXCEPT !.deck = deck] : deck \in decks}
        seat == Redrawing[state.stage]
    IN  CASE state.stage = "Shuffle" ->
                With([SideA : Reorderings(state.deck.SideA), SideB : Reorderings(state.deck.SideB)]
                     \cup {Both(state.deck.SideB, state.deck.SideA)})
          [] state.stage \in DOMAIN Redrawing ->
                With(Reorderings(Held(state, seat))
                     \cup {state.deck[seat], Held(state, Rival(seat))})
                \cup {[Honest(state) EXCEPT !.redraw = FALSE, !.deck = <<>>]}
          [] OTHER -> {Honest(state)}

EveryStage == At({Fresh, Odd}, Stops)

\* Each side of the five-card bound, with the cards in the deck or partly in hand.
AroundTheBound ==
    At({[Fresh EXCEPT !.deck = Both(PileA(a), PileB(b))] : a \in 4..6, b \in 4..6}, {"DrawHands"})
    \cup At({[Fresh EXCEPT !.deck = Both(PileA(n), PileB(n)), !.hand = Both(<<"g">>, <<"t">>)] :
                n \in 3..5}, {"DrawHands"} \cup DOMAIN Redrawing)

AlreadyRedrawn == At({[Fresh EXCEPT !.redrawn = who] : who \in SUBSET Seats}, DOMAIN Redrawing)

SetupAdvanceCases ==
    UNION {{state} \X NearMisses([state EXCEPT !.stage = "Shuffle"], Fresh, Odd)
           \X {"Shuffle", "DrawHands"} : state \in {Fresh, Odd}}

SetupStandardNextCases ==
    LET Aimed(state) == {<<state, Unguarded(state, w), w>> : w \in Witnesses(state)}
        Missed(state) ==
            {state} \X NearMisses(Unguarded(state, Honest(state)), Fresh, Odd) \X {Honest(state)}
        \* Undefined: a shuffle must give a deck for each seat.
        HalfShuffled(state) ==
            {<<state, state, [Honest(state) EXCEPT !.deck = Without(@, "SideB")]>>}
    IN  UNION ({Aimed(state) : state \in EveryStage \cup AroundTheBound \cup AlreadyRedrawn}
               \cup {Missed(state) : state \in EveryStage}
               \cup {HalfShuffled(state) : state \in At({Fresh}, {"Shuffle"})})

AllowsAnything(before, after, witness) == TRUE

GrantsUnits(before, after, witness) == after.pool.SideA = before.pool.SideA + witness.units

SetupNextCases ==
    LET Afters(state) ==
            LET right == Unguarded(state, Honest(state))
            IN  At({right, [right EXCEPT !.pool.SideA = state.pool.SideA + 2]},
                   {state.stage, right.stage, Following(right.stage)})
    IN  UNION {{state} \X Afters(state) \X OneOff(Honest(state), [overrideRequired |-> TRUE])
               \X {"AllowsAnything", "GrantsUnits"} : state \in At({Fresh}, Stops)}

-----------------------------------------------------------------------------
(* Spare profiles *)

Trio(seat, family) == [id \in {"p1", "p2", "p3"} |-> Profile(seat, family)]
Provisions == {{}, {"p1"}, {"p1", "p2"}, {"p2", "p3"}, {"p1", "unknown"}}

\* Owners and their cards, when the rule asks for `family'.
Collections(family) ==
    UNION {{seat} \X (SpoiltAt(Trio(seat, family), {"p2"})
                      \cup {Trio(seat, other) : other \in Families}) : seat \in Seats}

ExtraFamilyProvisionCases ==
    UNION {{<<provided, family, c[1], c[2]>> : provided \in Provisions, c \in Collections(family)} :
              family \in Families}

ExtraLockedProfileChoiceCases ==
    {<<provided, chosen, c[1], c[2]>> :
        provided \in Provisions, chosen \in {"p1", "p3"}, c \in Collections("LockedProfile")}

ExtraSelectableProfileChoiceCases ==
    {<<current, {"p1", "p2"}, chosen, c[1], c[2]>> :
        current \in {"p1", "p3"}, chosen \in {"p1", "p2", "p3"},
        c \in Collections("SelectableProfile")}

AnyCard(id) == TRUE

Unbanned(id) == id # "p3"

ExtraSideBProfilesLegalCases ==
    Provisions \X SpoiltAt(Trio("SideB", "Ordinary"), {"p2"}) \X {"AnyCard", "Unbanned"}

ExtraMayLookSideBProfileCases == Anyone \X {"p1", "p2"} \X (SUBSET {"p1", "p2"})

\* The card "q" belongs to no family, so it must stay as it lies.
Rack ==
    [stage |-> "AfterSetup", locked |-> FALSE, active |-> "p1", outside |-> {"p2", "p3", "q"},
     face |-> [p1 |-> "Up", p2 |-> "Down", p3 |-> "Down", q |-> "Down"],
     front |-> [p1 |-> FALSE, p2 |-> FALSE, p3 |-> FALSE, q |-> FALSE]]

OtherRack ==
    [stage |-> "Done", locked |-> TRUE, active |-> "p3", outside |-> {"q"},
     face |-> [id \in DOMAIN Rack.face |-> "Up"], front |-> [id \in DOMAIN Rack.front |-> TRUE]]

\* Also the active card outside, and cards with no entry: EXCEPT adds no key, but a dict would.
Racks ==
    OneOff(Rack, OtherRack)
    \cup OneOff(Rack, [outside |-> {"p1", "p2"}, face |-> Without(Rack.face, "p1")])
    \cup OneOff(Rack, [face |-> Without(Rack.face, "p2"), front |-> Without(Rack.front, "p2"),
                       outside |-> {"p2"}])

\* Where `chosen' comes in and `leaving' go out, if nothing forbids it.
Swapped(rack, leaving, chosen) ==
    [rack EXCEPT !.active = chosen, !.outside = (@ \ {chosen}) \cup leaving,
                 !.front = [id \in DOMAIN @ |-> id = chosen \/ @[id]],
                 !.face = [id \in DOMAIN @ |->
                              IF id \in leaving THEN "NA" ELSE IF id = chosen THEN "Up" ELSE @[id]]]

FamilySwaps(family, locks) ==
    LET Right(rack, provided, chosen) ==
            [Swapped(rack, provided \ {chosen}, chosen) EXCEPT !.locked = @ \/ locks]
        pair == {"p1", "p2"}
        cards == Trio("SideA", family)
    IN  {<<rack, Right(rack, provided, chosen), provided, chosen, "SideA", cards>> :
            rack \in Racks, provided \in {pair, {"p2", "p3"}, DOMAIN cards}, chosen \in DOMAIN cards}
        \cup {<<Rack, Right(Rack, pair, "p2"), pair, "p2", c[1], c[2]>> : c \in Collections(family)}
        \cup {<<Rack, after, pair, "p2", "SideA", cards>> :
                 after \in NearMisses(Right(Rack, pair, "p2"), Rack, OtherRack)}

ExtraLockedProfileSetCases == FamilySwaps("LockedProfile", TRUE)

ExtraSelectableProfileSetCases == FamilySwaps("SelectableProfile", FALSE)

ExtraProfileReplacementCases ==
    LET cards == Trio("SideB", "Ordinary")
        right == Swapped(Rack, {"p1"}, "p2")
    IN  {<<rack, Swapped(rack, {rack.active}, chosen), chosen, cards>> :
            rack \in Racks, chosen \in {"p1", "p2", "p3", "q"}}
        \cup ({Rack} \X {right} \X {"p2"} \X SpoiltAt(cards, {"p1", "p2"}))
        \cup ({Rack} \X NearMisses(right, Rack, OtherRack) \X {"p2"} \X {cards})

-----------------------------------------------------------------------------
(* Traits *)

Trait(name) ==
    [Profile("SideB", "Ordinary") EXCEPT !.name = name, !.kind = "Support", !.subtypes = {"Trait"}]

\* Five cards with four names.
Traits == [t1 |-> Trait("Bold"), t2 |-> Trait("Calm"), t3 |-> Trait("Deft"), t4 |-> Trait("Deft"),
           t5 |-> Trait("Keen")]
Three == {"t1", "t2", "t3"}

SpoiltTraits ==
    {[Traits EXCEPT !.t2 = card] :
        card \in OneOff(Traits.t2, [owner |-> "SideA", side |-> "SideA", subtypes |-> {"Tool"}])
                 \cup {[Traits.t2 EXCEPT !.subtypes = {"Tool", "Trait"}]}}

ExtraThreeTraitsProvisionCases ==
    ((SUBSET DOMAIN Traits) \X {Traits})
    \cup ({Three, {"t1", "t3", "t5"}, Three \cup {"unknown"}} \X SpoiltTraits)

ExtraThreeTraitsSelectionCases ==
    ({DOMAIN Traits, Three, {"t1", "t3", "t4"}} \X (SUBSET DOMAIN Traits) \X {Traits})
    \cup ({DOMAIN Traits} \X {Three, {"t1", "t3", "t5"}} \X SpoiltTraits)

ExtraThreeTraitsInitialPartitionCases ==
    {{}, {"x"}, {"x", "t1"}, {"t5"}} \X {DOMAIN Traits} \X {Three, {"t1", "t2"}}
    \X {Three, {"t1", "t2"}, Three \cup {"t4", "x"}}
    \X {{"t4", "t5"}, {"t4"}, DOMAIN Traits \cup {"x"}} \X {Traits}

=============================================================================
