------------------------------ MODULE SetupGame ------------------------------
(***************************************************************************)
(* Setup as a state machine, built from the relations of SetupContracts.   *)
(* Each action is one thing that the players can ask for. Next also offers *)
(* requests that the rules forbid, which an implementation must refuse.    *)
(***************************************************************************)
EXTENDS SetupContracts

CONSTANTS Cards,            \* card identifier -> what is printed on it
          Banned,           \* the cards that the event's policy rules out
          Entries,          \* the profiles, decks and extras to start with, legal or not
          DeckOrders(_),    \* the shuffled decks to try in a state, legal or not
          PileOrders(_, _), \* the same for the redraw of a seat
          Picks(_, _),      \* the same for the profile that a seat changes to
          EffectsAt(_)      \* the card effects to try in a state

VARIABLES setup,    \* the record of SetupContracts; its extras are the cards outside the game
          locked,   \* the seats whose profile is locked
          deployed  \* the traits that side B starts with

NotStarted == [stage |-> "NotStarted"]

Init == setup = NotStarted /\ locked = {} /\ deployed = {}

-----------------------------------------------------------------------------
(* What a seat may bring *)

Allowed(card) == card \notin Banned

ProfilesAmong(cards) == {card \in cards : Cards[card].kind = "Profile"}

TraitsAmong(extras) == extras \ ProfilesAmong(extras)

DeckLegal(seat, deck) ==
    \A card \in SetupRange(deck) :
        /\ Cards[card].owner = seat
        /\ Cards[card].side = seat
        /\ Cards[card].kind # "Profile"
        /\ SetupCardKindLegal(Cards[card])

(* Side A brings nothing but the rest of its profile's family.             *)
SideAExtrasLegal(profile, extras) ==
    LET family == Cards[profile].profileFamily
    IN  /\ ExtraFamilyProvision(extras, family, "SideA", Cards)
        /\ \A card \in extras : family # "Ordinary" /\ Cards[card].side = "SideA"

SideBExtrasLegal(deck, extras) ==
    LET traits == TraitsAmong(extras)
    IN  /\ ExtraSideBProfilesLegal(ProfilesAmong(extras), Cards, Allowed)
        /\ traits = {} \/ ExtraThreeTraitsProvision(traits, Cards)
        /\ traits \cap SetupRange(deck) = {}

Start(profiles, decks, extras) ==
    /\ \A seat \in SetupPlayers :
          /\ profiles[seat] \notin extras[seat]
          /\ \A card \in {profiles[seat]} \cup SetupRange(decks[seat]) \cup extras[seat] :
                card \in DOMAIN Cards /\ Allowed(card)
          /\ DeckLegal(seat, decks[seat])
    /\ SetupInitialProfilesLegal(profiles, Cards)
    /\ SideAExtrasLegal(profiles.SideA, extras.SideA)
    /\ SideBExtrasLegal(decks.SideB, extras.SideB)
    /\ setup' = SetupStart(profiles, decks, extras)
    /\ UNCHANGED <<locked, deployed>>

-----------------------------------------------------------------------------
(* Card effects that replace a standard step *)

Resolved(before, effect) ==
    LET onward == [before EXCEPT !.stage = SetupSuccessor(@)]
    IN  CASE effect = "Windfall" -> [onward EXCEPT !.pool.SideA = @ + 2]
          [] effect = "DenyRedraw" -> [onward EXCEPT !.redrawn = @ \cup {"SideA"}]
          [] effect = "Restart" -> [before EXCEPT !.stage = "PlaceProfiles"] \* never the successor

Resolves(before, after, witness) == after = Resolved(before, witness.effect)

-----------------------------------------------------------------------------
(* The stages. SetupNext only judges a step, so each action proposes one first. *)

Standard(witness) ==
    /\ SetupStandardNext(setup, setup', witness)
    /\ SetupNext(setup, setup', witness, Resolves)
    /\ UNCHANGED <<locked, deployed>>

RedrawStages == {"RedrawSideA", "RedrawSideB"}

Decides(seat) == setup.stage \in RedrawStages /\ SetupStageActor(setup.stage) = seat

MustDeployTraits ==
    setup.stage = "ProfileEffectsSideB" /\ TraitsAmong(setup.extras.SideB) # {} /\ deployed = {}

Proceed ==
    /\ setup.stage \notin RedrawStages \cup {"Shuffle"}
    /\ ~MustDeployTraits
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
    /\ ~MustDeployTraits
    /\ setup' = Resolved(setup, effect)
    /\ SetupNext(setup, setup', [overrideRequired |-> TRUE, effect |-> effect], Resolves)
    /\ UNCHANGED <<locked, deployed>>

-----------------------------------------------------------------------------
(* Extra profiles and traits. These steps leave the stage as it is. *)

DeployTraits(selected) ==
    /\ MustDeployTraits
    /\ deployed' = selected
    /\ setup' = [setup EXCEPT !.extras.SideB = @ \ selected]
    /\ ExtraThreeTraitsInitialPartition(SetupRange(setup.deck.SideB),
           TraitsAmong(setup.extras.SideB), selected, deployed', setup'.extras.SideB, Cards)
    /\ UNCHANGED locked

Held(seat) == {setup.profile[seat]} \cup ProfilesAmong(setup.extras[seat])

Family(seat) ==
    {card \in Held(seat) : Cards[card].profileFamily = Cards[setup.profile[seat]].profileFamily}

(* A seat's profiles, in the form that SetupContracts has rules for.       *)
Rack(seat) ==
    [stage |-> IF setup.gameStarted THEN "AfterSetup" ELSE "Setup",
     locked |-> seat \in locked,
     active |-> setup.profile[seat],
     outside |-> ProfilesAmong(setup.extras[seat]),
     face |-> [card \in Held(seat) |-> IF card = setup.profile[seat] THEN "Up" ELSE "NA"],
     front |-> [card \in Held(seat) |-> TRUE]]

Swapped(seat, chosen) ==
    [setup EXCEPT !.profile[seat] = chosen,
                  !.extras[seat] = (@ \cup {setup.profile[seat]}) \ {chosen}]

SelectProfile(seat, chosen) ==
    /\ setup.stage \in {"ProfileEffectsSideA", "ProfileEffectsSideB"}
    /\ SetupStageActor(setup.stage) = seat
    /\ setup' = Swapped(seat, chosen)
    /\ UNCHANGED <<locked, deployed>>
    /\ ExtraSelectableProfileSet(Rack(seat), Rack(seat)', Family(seat), chosen, seat, Cards)

LockProfile(seat, chosen) ==
    /\ setup' = Swapped(seat, chosen)
    /\ locked' = locked \cup {seat}
    /\ UNCHANGED deployed
    /\ ExtraLockedProfileSet(Rack(seat), Rack(seat)', Family(seat), chosen, seat, Cards)

ReplaceProfile(seat, chosen) ==
    /\ setup.gameStarted /\ seat \notin locked
    /\ setup' = Swapped(seat, chosen)
    /\ UNCHANGED <<locked, deployed>>
    /\ ExtraProfileReplacement(Rack(seat), Rack(seat)', chosen, Cards)

-----------------------------------------------------------------------------
Play ==
    \/ Proceed
    \/ \E decks \in DeckOrders(setup) : Shuffle(decks)
    \/ \E seat \in SetupPlayers :
          \/ KeepHand(seat)
          \/ \E pile \in PileOrders(setup, seat) : Redraw(seat, pile)
          \/ \E chosen \in Picks(setup, seat) :
                SelectProfile(seat, chosen) \/ LockProfile(seat, chosen) \/ ReplaceProfile(seat, chosen)
    \/ \E selected \in SUBSET TraitsAmong(setup.extras.SideB) : DeployTraits(selected)
    \/ \E effect \in EffectsAt(setup) : Override(effect)

Next ==
    IF setup = NotStarted
    THEN \E entry \in Entries : Start(entry.profiles, entry.decks, entry.extras)
    ELSE Play

TypeOK == setup = NotStarted \/ SetupViewType(setup)

=============================================================================
