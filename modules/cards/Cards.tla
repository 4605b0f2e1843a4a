-------------------------------- MODULE Cards --------------------------------
(***************************************************************************)
(* A grammar of randomly generated cards for a two-sided card game, after  *)
(* the "Miscs" page of its documentation: Abilities, Destination and       *)
(* NewCardVariant.                                                         *)
(*                                                                         *)
(* Modelled: which cards the grammar can generate, and what a move, copy,  *)
(* spawn or transformation does to the cards on the table.                 *)
(* Left out: combat, turns, triggers and probabilities.  Any effect may    *)
(* fire at any time, and a random card is a witness: an argument, which    *)
(* the grammar must allow.                                                 *)
(*                                                                         *)
(*   card         [kind, mana, attacks, abilities, effects]                *)
(*   effect       [type |-> "damage", abilities]                           *)
(*                [type |-> "move" or "copy", destination]                 *)
(*                [type |-> "spawn", new, destination]                     *)
(*                [type |-> "transform", new]                              *)
(*   new          [variant, card] if fixed, [variant, mana] if drawn       *)
(*   destination  [zone, whose]                                            *)
(***************************************************************************)
EXTENDS Naturals, Sequences

CONSTANTS
    MaxAttacks,  \* the most attacks that a leader or minion has in a turn
    MaxEffects,  \* the most effects on one card
    Witnesses    \* the cards to try wherever one is generated, well formed or not

Kinds == {"leader", "minion", "spell"}
Mana == 0..10

Abilities == {"Charge", "Taunt", "Stealth", "Untargetable", "Shield", "Poisonous", "Lifesteal"}

AbilitySets(kind) ==
    CASE kind = "minion" -> SUBSET Abilities
      [] kind = "leader" -> SUBSET (Abilities \ {"Stealth"})
      [] kind = "spell"  -> SUBSET {"Untargetable"}

DmgAbilitySets == SUBSET {"Poisonous", "Lifesteal"}

Sides == {"north", "south"}
Zones == {"field", "hand", "deck"}

(* Each zone has two destinations: that of the target's owner, and one     *)
(* with an allegiance, relative to the source of the effect.               *)
Destinations == [zone : Zones, whose : {"owner", "ally", "opponent", "both"}]

FixedVariants == {"plainMinion", "plainMinionCard", "fixedMinion", "fixedCard"}
DrawnVariants == {"randomMinion", "randomCard"}

(* The variants named "...Card" make cards to hold, never ones in play.    *)
CanAppear(variant, zone) ==
    zone = "field" => variant \in {"plainMinion", "fixedMinion", "randomMinion"}

Suits(variant, card) ==
    /\ variant \notin {"fixedCard", "randomCard"} => card.kind = "minion"
    /\ variant \in {"plainMinion", "plainMinionCard"} => card.attacks = 1 /\ card.effects = <<>>

Range(seq) == {seq[i] : i \in DOMAIN seq}

RECURSIVE IsCard(_)

IsNewCard(new) ==
    \/ new.variant \in FixedVariants /\ IsCard(new.card) /\ Suits(new.variant, new.card)
    \/ new.variant \in DrawnVariants /\ new.mana \in Mana

IsEffect(effect) ==
    CASE effect.type = "damage"    -> effect.abilities \in DmgAbilitySets
      [] effect.type = "move"      -> /\ effect.destination \in Destinations
                                      /\ effect.destination.whose # "both"
      [] effect.type = "copy"      -> effect.destination \in Destinations
      [] effect.type = "spawn"     -> /\ effect.destination \in Destinations
                                      /\ IsNewCard(effect.new)
                                      /\ CanAppear(effect.new.variant, effect.destination.zone)
      [] effect.type = "transform" -> IsNewCard(effect.new)

IsCard(card) ==
    /\ card.kind \in Kinds
    /\ card.mana \in Mana
    /\ card.attacks \in IF card.kind = "spell" THEN {0} ELSE 1..MaxAttacks
    /\ card.abilities \in AbilitySets(card.kind)
    /\ Len(card.effects) <= MaxEffects
    /\ \A effect \in Range(card.effects) : IsEffect(effect)

(* A card's own abilities, and those that its damage effects give it.      *)
AllAbilities(card) ==
    LET damage == {effect \in Range(card.effects) : effect.type = "damage"}
    IN  card.abilities \cup UNION {effect.abilities : effect \in damage}

(* Can `card` be the one that appears when an effect with `new` fires?     *)
Yields(new, card) ==
    IF new.variant \in FixedVariants
    THEN card = new.card
    ELSE IsCard(card) /\ Suits(new.variant, card) /\ card.mana = new.mana

(* The sides that a destination names, for an effect whose source is on    *)
(* `side` and whose target belongs to `owner`.                             *)
Receivers(destination, side, owner) ==
    CASE destination.whose = "owner"    -> {owner}
      [] destination.whose = "ally"     -> {side}
      [] destination.whose = "opponent" -> Sides \ {side}
      [] destination.whose = "both"     -> Sides

-----------------------------------------------------------------------------
VARIABLE table  \* table[side][zone] is a sequence of cards, the newest last

Places ==
    UNION {[side : {side}, zone : {zone}, index : DOMAIN table[side][zone]] :
            side \in Sides, zone \in Zones}

At(place) == table[place.side][place.zone][place.index]

EffectsOf(side) == UNION {Range(At(place).effects) : place \in {p \in Places : p.side = side}}

Without(place) ==
    [table EXCEPT ![place.side][place.zone] =
        SubSeq(@, 1, place.index - 1) \o SubSeq(@, place.index + 1, Len(@))]

(* Starting from `before`, the same card joins the zone of each receiver.  *)
(* Only minions stand on a field.                                          *)
Deliver(before, card, receivers, zone) ==
    /\ zone = "field" => card.kind = "minion"
    /\ table' = [side \in Sides |->
                    IF side \in receivers
                    THEN [before[side] EXCEPT ![zone] = Append(@, card)]
                    ELSE before[side]]

Init == table = [side \in Sides |-> [zone \in Zones |-> <<>>]]

Generate(side, card) ==
    /\ IsCard(card)
    /\ Deliver(table, card, {side}, "deck")

(* Untargetable protects a spell in a hand, whichever side aims at it.     *)
CanTarget(place) ==
    ~(place.zone = "hand" /\ At(place).kind = "spell" /\ "Untargetable" \in At(place).abilities)

(* A side fires only the effects on its own cards.                         *)
Move(side, effect, target) ==
    LET to == effect.destination
    IN  /\ effect \in EffectsOf(side)
        /\ CanTarget(target)
        /\ Deliver(Without(target), At(target), Receivers(to, side, target.side), to.zone)

Copy(side, effect, target) ==
    LET to == effect.destination
    IN  /\ effect \in EffectsOf(side)
        /\ CanTarget(target)
        /\ Deliver(table, At(target), Receivers(to, side, target.side), to.zone)

(* A spawn has no target, so the owner is the source's own side.           *)
Spawn(side, effect, card) ==
    /\ effect \in EffectsOf(side)
    /\ Yields(effect.new, card)
    /\ Deliver(table, card, Receivers(effect.destination, side, side), effect.destination.zone)

(* A transformation does the same whichever side fires it.                 *)
Transform(effect, target, card) ==
    /\ Yields(effect.new, card)
    /\ CanTarget(target)
    /\ CanAppear(effect.new.variant, target.zone)
    /\ table' = [table EXCEPT ![target.side][target.zone][target.index] = card]

Candidates(new) == IF new.variant \in FixedVariants THEN {new.card} ELSE Witnesses

Next ==
    \/ \E side \in Sides, card \in Witnesses : Generate(side, card)
    \/ \E effect \in UNION {EffectsOf(side) : side \in Sides} :
        \/ /\ effect.type = "move"
           /\ \E side \in Sides, target \in Places : Move(side, effect, target)
        \/ /\ effect.type = "copy"
           /\ \E side \in Sides, target \in Places : Copy(side, effect, target)
        \/ /\ effect.type = "spawn"
           /\ \E side \in Sides, card \in Candidates(effect.new) : Spawn(side, effect, card)
        \/ /\ effect.type = "transform"
           /\ \E target \in Places, card \in Candidates(effect.new) : Transform(effect, target, card)

Spec == Init /\ [][Next]_table
=============================================================================
