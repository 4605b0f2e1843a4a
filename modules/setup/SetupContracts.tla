--------------------------- MODULE SetupContracts ---------------------------
(***************************************************************************)
(* How a two-seat card game gets from two boxes of cards to its first      *)
(* turn, and who owns, controls and may use what is on the table.          *)
(*                                                                         *)
(* The 40 exported operators have the names, parameters and meaning of the *)
(* published module SetupContracts (package reference-profile, input       *)
(* revision 2, CC0 1.0), and are undefined for the same arguments. So the  *)
(* order of conjuncts matters: an early one shields a later one.           *)
(*                                                                         *)
(* There are no variables here. SetupGame builds a state machine from the  *)
(* relations on `before' and `after'. What a card's text does, whether a   *)
(* shuffle is fair and who may see a card are left out.                    *)
(***************************************************************************)
EXTENDS Naturals, Sequences, FiniteSets

LOCAL Lookup(table, key, fallback) == IF key \in DOMAIN table THEN table[key] ELSE fallback

-----------------------------------------------------------------------------
(* Seats *)

SetupPlayers == {"SideA", "SideB"}

SetupNoPlayer == "none"

LOCAL SeatOr(player, fallback) == IF player \in SetupPlayers THEN player ELSE fallback

LOCAL ForBoth(value) == [seat \in SetupPlayers |-> value]

LOCAL BySeat(table) == DOMAIN table = SetupPlayers

\* Two people sit down, one on each side.
SetupRolesLegal(roleOf, players) ==
    /\ Cardinality(players) = 2
    /\ players = DOMAIN roleOf
    /\ SetupPlayers = {roleOf[person] : person \in players}

-----------------------------------------------------------------------------
(* Piles: sequences of card identifiers, top card first. Duplicates count. *)

LOCAL Positions(pile) == 1..Len(pile)

SetupRange(seq) == {seq[at] : at \in Positions(seq)}

SetupMultiplicity(seq, x) == Cardinality({at \in Positions(seq) : seq[at] = x})

SetupPermutation(before, after) ==
    LET SameCount(card) == SetupMultiplicity(before, card) = SetupMultiplicity(after, card)
    IN  /\ Len(before) = Len(after)
        /\ \A card \in SetupRange(before) \cup SetupRange(after) : SameCount(card)

LOCAL HandSize == 5
LOCAL CanDeal(pile) == Len(pile) >= HandSize
LOCAL Dealt(pile) == SubSeq(pile, 1, HandSize)
LOCAL Undealt(pile) == SubSeq(pile, HandSize + 1, Len(pile))

-----------------------------------------------------------------------------
(* Cards. `cardData' maps each identifier to what is printed on that card. *)

SetupSideAKinds == {"Profile", "Attachment", "Barrier", "Facility", "Objective", "Plan"}

SetupSideBKinds == {"Profile", "Action", "Equipment", "Support", "Technique"}

SetupCardKindLegal(card) ==
    \/ card.side = "SideA" /\ card.kind \in SetupSideAKinds
    \/ card.side = "SideB" /\ card.kind \in SetupSideBKinds

LOCAL ProfileFor(card, seat) == card.side = seat /\ card.kind = "Profile"

LOCAL OwnProfile(card, seat) == card.owner = seat /\ ProfileFor(card, seat)

\* Every one of the cards exists and passes the test.
LOCAL AllAre(cards, cardData, Test(_)) ==
    cards \subseteq DOMAIN cardData /\ \A id \in cards : Test(id)

SetupInitialProfilesLegal(profiles, cardData) ==
    /\ BySeat(profiles)
    /\ \A seat \in SetupPlayers :
          AllAre({profiles[seat]}, cardData, LAMBDA id : OwnProfile(cardData[id], seat))

-----------------------------------------------------------------------------
(* Objects: the cards and counters on the table. A `host' of 0 is no host. *)

LOCAL CompletedBy == [SideAObjectiveCompletion |-> "SideA", SideBObjectiveCompletion |-> "SideB"]

LOCAL MarkerHolder == [LiabilityMarker |-> "SideA", ExposureMarker |-> "SideB"]

SetupObjectiveZones == DOMAIN CompletedBy

SetupPrivateZones == {"SideADeck", "SideAHand", "SideBDeck", "SideBHand"}

LOCAL IsCard(o) == o.form = "Card"
LOCAL IsObjective(o) == o.kind = "Objective"
LOCAL IsLoose(o) == o.host = 0
LOCAL PrintedForSideB(id, cardData) == cardData[id].side = "SideB"

SetupOwner(o, cardData) == IF o.card # "none" THEN cardData[o.card].owner ELSE SetupNoPlayer

SetupCardController(o, cardData) ==
    IF o.zone = "Play" THEN o.placedBy
    ELSE IF IsObjective(o) THEN Lookup(CompletedBy, o.zone, SetupOwner(o, cardData))
    ELSE SetupOwner(o, cardData)

SetupCounterController(o, hostController, poolOwner) ==
    IF o.kind \in {"ActionPoint", "PersistentCapacityLoss"} THEN SetupNoPlayer
    ELSE IF ~IsLoose(o) THEN hostController
    ELSE IF o.kind = "ResourceUnit" THEN SeatOr(poolOwner, SetupNoPlayer)
    ELSE Lookup(MarkerHolder, o.kind, SetupNoPlayer)

DefaultAbilityController(o, sourceController, specifiedPlayer) ==
    SeatOr(specifiedPlayer, IF IsCard(o) /\ IsObjective(o) THEN "SideA" ELSE sourceController)

SetupEffectExecutor(abilityController, specifiedPlayer) ==
    SeatOr(specifiedPlayer, abilityController)

\* Either seat may spend a marker that sits on no card.
SetupPlayerCounterCostException(o) ==
    /\ o.form = "Counter"
    /\ IsLoose(o)
    /\ o.kind \in DOMAIN MarkerHolder

SetupMayUseForCost(payer, o, controller, explicitException) ==
    \/ payer = controller
    \/ explicitException
    \/ SetupPlayerCounterCostException(o)

\* Only a SideB card that is deployed face down turns blank.
SetupRetainsPrintedCharacteristics(o, cardData) ==
    (IsCard(o) /\ o.deployed /\ o.face = "Down") => ~PrintedForSideB(o.card, cardData)

LOCAL WorksInPlay(o, cardData) ==
    \/ o.kind \in {"Profile", "Action", "Plan"}
    \/ o.deployed /\ (PrintedForSideB(o.card, cardData) \/ o.activated)

DefaultActive(o, gameStarted, cardData) ==
    /\ gameStarted
    /\ IsCard(o)
    /\ \/ o.zone = "Play" /\ o.face = "Up" /\ WorksInPlay(o, cardData)
       \/ o.zone = "SideAObjectiveCompletion" /\ IsObjective(o)

-----------------------------------------------------------------------------
(* The stages, and the state that passes through them *)

LOCAL StageOrder ==
    << "PlaceProfiles", "ProfileEffectsSideA", "ProfileEffectsSideB", "CreateBank",
       "TakeResourceUnits", "Shuffle", "DrawHands", "RedrawSideA", "RedrawSideB",
       "BeforeSideAFirstTurn", "BeginGame", "Done" >>

LOCAL ActorAt ==
    [ProfileEffectsSideA |-> "SideA", ProfileEffectsSideB |-> "SideB",
     RedrawSideA |-> "SideA", RedrawSideB |-> "SideB", BeforeSideAFirstTurn |-> "SideA"]

SetupStages == SetupRange(StageOrder)

SetupSuccessor(stage) ==
    LET later == Tail(StageOrder)
        found == {at \in DOMAIN later : StageOrder[at] = stage}
    IN  IF found = {} THEN "NoSuccessor" ELSE later[CHOOSE at \in found : TRUE]

SetupStageActor(stage) == Lookup(ActorAt, stage, SetupNoPlayer)

\* Checks nothing: see SetupInitialProfilesLegal.
SetupStart(profiles, decks, extras) ==
    [stage |-> Head(StageOrder), activePlayer |-> SetupNoPlayer,
     bankReady |-> FALSE, gameStarted |-> FALSE, redrawn |-> {},
     profile |-> profiles, profileFace |-> ForBoth("Up"), profileFront |-> ForBoth(TRUE),
     deck |-> decks, hand |-> ForBoth(<<>>), pool |-> ForBoth(0), extras |-> extras]

\* Never FALSE: it is undefined where a seat holds something other than a pile.
LOCAL ArePiles(piles) ==
    LET cards == UNION {SetupRange(piles[seat]) : seat \in SetupPlayers}
    IN  \A seat \in SetupPlayers : piles[seat] \in Seq(cards)

SetupViewType(s) ==
    LET Each(table, values) == table \in [SetupPlayers -> values]
    IN  /\ s.stage \in SetupStages
        /\ BySeat(s.profile) /\ Each(s.profileFace, {"Up", "Down"}) /\ Each(s.profileFront, BOOLEAN)
        /\ BySeat(s.deck) /\ BySeat(s.hand) /\ ArePiles(s.deck) /\ ArePiles(s.hand)
        /\ Each(s.pool, Nat)
        /\ s.redrawn \subseteq SetupPlayers
        /\ s.bankReady \in BOOLEAN /\ s.gameStarted \in BOOLEAN
        /\ s.activePlayer \in {SetupNoPlayer} \cup SetupPlayers

-----------------------------------------------------------------------------
(* The work of each stage. A witness holds the choices made in one step.   *)

SetupAdvance(before, after, next) == after = [before EXCEPT !.stage = next]

\* `after' is `worked', one stage on.
LOCAL MovesOn(worked, after) == SetupAdvance(worked, after, SetupSuccessor(worked.stage))

LOCAL CreatesBank(before, after) == MovesOn([before EXCEPT !.bankReady = TRUE], after)

LOCAL TakesUnits(before, after) ==
    MovesOn([before EXCEPT !.pool = [seat \in SetupPlayers |-> @[seat] + 5]], after)

LOCAL Shuffles(before, after, decks) ==
    /\ \A seat \in SetupPlayers : SetupPermutation(before.deck[seat], decks[seat])
    /\ MovesOn([before EXCEPT !.deck = decks], after)

LOCAL DrawsHands(before, after) ==
    LET Drawn(hands) == [seat \in SetupPlayers |-> hands[seat] \o Dealt(before.deck[seat])]
        left == [seat \in SetupPlayers |-> Undealt(before.deck[seat])]
    IN  /\ \A seat \in SetupPlayers : CanDeal(before.deck[seat])
        /\ MovesOn([before EXCEPT !.hand = Drawn(@), !.deck = left], after)

\* The hand goes back, `pile' is the new order of all the seat's cards, and a new hand is dealt.
LOCAL Redraws(before, after, seat, pile) ==
    /\ seat \notin before.redrawn
    /\ SetupPermutation(before.deck[seat] \o before.hand[seat], pile)
    /\ CanDeal(pile)
    /\ MovesOn([before EXCEPT !.hand[seat] = Dealt(pile), !.deck[seat] = Undealt(pile),
                              !.redrawn = @ \cup {seat}], after)

LOCAL BeginsGame(before, after) ==
    MovesOn([before EXCEPT !.activePlayer = "SideA", !.gameStarted = TRUE], after)

SetupStandardNext(before, after, witness) ==
    LET stage == before.stage
    IN  CASE stage = "CreateBank" -> CreatesBank(before, after)
          [] stage = "TakeResourceUnits" -> TakesUnits(before, after)
          [] stage = "Shuffle" -> Shuffles(before, after, witness.deck)
          [] stage = "DrawHands" -> DrawsHands(before, after)
          [] stage \in {"RedrawSideA", "RedrawSideB"} /\ witness.redraw ->
                Redraws(before, after, SetupStageActor(stage), witness.deck)
          [] stage = "BeginGame" -> BeginsGame(before, after)
          [] OTHER -> stage \in SetupStages \ {"Done"} /\ MovesOn(before, after)

\* An override may do other work than the standard step, but not leave the order of stages.
\* This reads `after' first, so it can judge a step but not generate one.
SetupNext(before, after, witness, override(_, _, _)) ==
    /\ SetupSuccessor(before.stage) = after.stage
    /\ IF ~witness.overrideRequired THEN SetupStandardNext(before, after, witness)
                                    ELSE override(before, after, witness)

-----------------------------------------------------------------------------
(* Spare profiles. Here `before' and `after' describe one seat: its        *)
(* `active' profile, those `outside' the game, and how each card lies.     *)

ExtraFamilyProvision(provided, family, owner, cardData) ==
    LET Member(card) == card.owner = owner /\ card.kind = "Profile" /\ card.profileFamily = family
    IN  AllAre(provided, cardData, LAMBDA id : Member(cardData[id]))

\* The chosen profile comes in, face up. The rest of its family stays outside.
LOCAL Picked(rack, provided, chosen) ==
    LET Face(id, old) == IF id = chosen THEN "Up" ELSE IF id \notin provided THEN old ELSE "NA"
    IN  [rack EXCEPT !.active = chosen, !.front[chosen] = TRUE,
                     !.face = [id \in DOMAIN @ |-> Face(id, @[id])],
                     !.outside = (provided \cup @) \ {chosen}]

ExtraLockedProfileChoice(provided, chosen, owner, cardData) ==
    ExtraFamilyProvision(provided, "LockedProfile", owner, cardData) /\ chosen \in provided

\* Chosen once, when setup is over.
ExtraLockedProfileSet(before, after, provided, chosen, owner, cardData) ==
    /\ before.stage = "AfterSetup" /\ ~before.locked /\ before.active \in provided
    /\ ExtraLockedProfileChoice(provided, chosen, owner, cardData)
    /\ after = [Picked(before, provided, chosen) EXCEPT !.locked = TRUE]

ExtraSelectableProfileChoice(current, provided, chosen, owner, cardData) ==
    /\ ExtraFamilyProvision(provided, "SelectableProfile", owner, cardData)
    /\ current \in provided /\ chosen \in provided

\* Chosen at any time, while the whole family is at hand.
ExtraSelectableProfileSet(before, after, provided, chosen, owner, cardData) ==
    /\ ExtraSelectableProfileChoice(before.active, provided, chosen, owner, cardData)
    /\ provided \subseteq {before.active} \cup before.outside
    /\ after = Picked(before, provided, chosen)

ExtraSideBProfilesLegal(provided, cardData, tournamentLegal(_)) ==
    AllAre(provided, cardData, LAMBDA id : OwnProfile(cardData[id], "SideB") /\ tournamentLegal(id))

ExtraMayLookSideBProfile(player, profile, outsideProfiles) ==
    /\ player = "SideB"
    /\ profile \in outsideProfiles

\* SideB trades its profile for one from outside.
ExtraProfileReplacement(before, after, chosen, cardData) ==
    LET retired == before.active
    IN  /\ chosen \in before.outside
        /\ PrintedForSideB(retired, cardData)
        /\ ProfileFor(cardData[chosen], "SideB")
        /\ after = [before EXCEPT !.active = chosen, !.front[chosen] = TRUE,
                                  !.face[chosen] = "Up", !.face[retired] = "NA",
                                  !.outside = {retired} \cup (@ \ {chosen})]

-----------------------------------------------------------------------------
(* Traits: SideB starts with three that have different names in play.      *)

LOCAL TraitCount == 3

LOCAL NamesAmong(cards, cardData) == Cardinality({cardData[id].name : id \in cards})

ExtraThreeTraitsProvision(provided, cardData) ==
    LET IsTrait(card) == card.owner = "SideB" /\ "Trait" \in card.subtypes
    IN  /\ AllAre(provided, cardData, LAMBDA id : IsTrait(cardData[id]))
        /\ NamesAmong(provided, cardData) >= TraitCount

ExtraThreeTraitsSelection(provided, selected, cardData) ==
    /\ ExtraThreeTraitsProvision(provided, cardData)
    /\ selected \subseteq provided
    /\ Cardinality(selected) = TraitCount /\ NamesAmong(selected, cardData) = TraitCount

ExtraThreeTraitsInitialPartition(deckCards, provided, selected, deployed, outside, cardData) ==
    LET spare == provided \ selected
    IN  /\ ExtraThreeTraitsSelection(provided, selected, cardData)
        /\ deckCards \cap provided = {}
        /\ selected \subseteq deployed /\ spare \subseteq outside

=============================================================================
