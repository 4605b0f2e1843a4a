------------------------------- MODULE MCCards -------------------------------
(***************************************************************************)
(* What TLC checks of Cards, and the cards and tables that it tries.       *)
(***************************************************************************)
EXTENDS Cards

OnTable == {At(place) : place \in Places}

AllWellFormed == \A card \in OnTable : IsCard(card)

OnlyMinionsOnFields == \A place \in Places : place.zone = "field" => At(place).kind = "minion"

NoStealthOnLeaders ==
    \A card \in OnTable : card.kind = "leader" => "Stealth" \notin AllAbilities(card)

SpellAbilities ==
    \A card \in OnTable : card.kind = "spell" =>
        AllAbilities(card) \subseteq {"Untargetable", "Poisonous", "Lifesteal"}

(* A call that Next does not offer is never tried on the code, and nothing *)
(* would show it. So these two check that Next leaves none out.            *)
EveryCardIsOffered ==
    \A side \in Sides, zone \in Zones : \A index \in DOMAIN table[side][zone] :
        [side |-> side, zone |-> zone, index |-> index] \in Places

EveryNewCardIsOffered ==
    \A side \in Sides : \A effect \in EffectsOf(side) : effect.type \in {"spawn", "transform"} =>
        \E card \in Candidates(effect.new) : Yields(effect.new, card)

-----------------------------------------------------------------------------
Card(kind, mana, attacks, abilities, effects) ==
    [kind |-> kind, mana |-> mana, attacks |-> attacks,
     abilities |-> abilities, effects |-> effects]

Spell(effects) == Card("spell", 3, 0, {}, effects)
To(whose, zone) == [zone |-> zone, whose |-> whose]
Fixed(variant, card) == [variant |-> variant, card |-> card]
Drawn(variant, mana) == [variant |-> variant, mana |-> mana]

Damages(abilities)  == [type |-> "damage", abilities |-> abilities]
Moves(to)           == [type |-> "move", destination |-> to]
Copies(to)          == [type |-> "copy", destination |-> to]
Spawns(new, to)     == [type |-> "spawn", new |-> new, destination |-> to]
Transforms(new)     == [type |-> "transform", new |-> new]

Guard   == Card("minion", 3, 1, {"Taunt", "Shield"}, <<>>)
Raider  == Card("minion", 10, 2, {"Charge", "Stealth"}, <<>>)
Viper   == Card("minion", 0, 1, {}, <<Damages({"Poisonous"})>>)
Captain == Card("leader", 3, 1, {"Lifesteal"}, <<>>)
Charm   == Card("spell", 3, 0, {"Untargetable"}, <<>>)
Ghost   == Card("minion", 3, 1, {"Untargetable"}, <<>>)
Spy     == Card("leader", 3, 1, {"Stealth"}, <<>>)  \* against the grammar

-----------------------------------------------------------------------------
(* One step from each of many tables: every effect on every kind of target. *)

NewCards ==
    {Fixed("plainMinion", Guard), Fixed("plainMinionCard", Guard), Fixed("fixedMinion", Viper),
     Fixed("fixedCard", Captain), Drawn("randomMinion", 3), Drawn("randomCard", 3)}

Effects ==
    {effect \in {Moves(to) : to \in Destinations} \cup {Copies(to) : to \in Destinations}
                \cup {Spawns(new, to) : new \in NewCards, to \in Destinations}
                \cup {Transforms(new) : new \in NewCards} : IsEffect(effect)}

Tables ==
    {[north |-> [field |-> <<Guard, Raider, Viper>>, hand |-> <<Spell(<<effect>>)>>, deck |-> <<>>],
      south |-> [field |-> <<Raider>>, hand |-> <<Charm, Ghost>>,
                 deck |-> <<Captain, Viper, Charm>>]] :
        effect \in Effects}

Laid == table \in Tables

Draws == {Guard, Raider, Captain, Spy}

-----------------------------------------------------------------------------
(* Longer runs from the empty table, with cards that act on each other.    *)

Playable ==
    {Spy,
     Card("minion", 3, 2, {"Untargetable"},
          <<Moves(To("opponent", "field")), Spawns(Drawn("randomCard", 3), To("both", "hand"))>>),
     Card("leader", 10, 1, {"Charge"},
          <<Copies(To("owner", "hand")), Transforms(Drawn("randomMinion", 3))>>),
     Spell(<<Damages({"Lifesteal"}), Spawns(Fixed("fixedMinion", Viper), To("ally", "field"))>>)}
=============================================================================
