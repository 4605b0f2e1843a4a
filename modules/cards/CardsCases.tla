----------------------------- MODULE CardsCases -----------------------------
(* Arguments for the operators of Cards, on both sides of each rule.       *)
EXTENDS MCCards

Variants == FixedVariants \cup DrawnVariants

AbilitySetsCases == {<<kind>> : kind \in Kinds}

CanAppearCases == Variants \X Zones

ReceiversCases == [zone : {"hand"}, whose : {"owner", "ally", "opponent", "both"}] \X Sides \X Sides

Wide == {0 - 1, 0, 1, 9, 10, 11}  \* each end of Mana, and beyond it

Bodies ==
    {Card(kind, mana, attacks, {}, <<>>) :
        kind \in {"leader", "minion", "spell", "weapon"}, mana \in Wide, attacks \in 0..3}
    \cup {Card(kind, 3, IF kind = "spell" THEN 0 ELSE 1, abilities, <<>>) :
            kind \in Kinds, abilities \in {{ability} : ability \in Abilities} \cup {Abilities}}

Samples == {Guard, Raider, Viper, Captain, Spy, Spell(<<>>), Card("minion", 11, 1, {}, <<>>)}

AnyDestination == Destinations \cup {To("ally", "grave"), To("nobody", "hand")}

AnyNewCard ==
    {Fixed(variant, card) : variant \in FixedVariants \cup {"token"}, card \in Samples}
    \cup {Drawn(variant, mana) : variant \in DrawnVariants \cup {"token"}, mana \in Wide}

AnyEffect ==
    {Damages(abilities) : abilities \in DmgAbilitySets \cup {{ability} : ability \in Abilities}}
    \cup {Moves(to) : to \in AnyDestination}
    \cup {Copies(to) : to \in AnyDestination}
    \cup {Spawns(new, to) : new \in NewCards, to \in AnyDestination}
    \cup {Spawns(new, To("both", "deck")) : new \in AnyNewCard}
    \cup {Transforms(new) : new \in AnyNewCard}

Good == Damages({"Poisonous"})
Bad == Damages({"Taunt"})
Nest(effect) == Transforms(Fixed("fixedCard", Spell(<<effect>>)))

EffectLists ==
    {<<effect>> : effect \in AnyEffect}
    \cup ({Good, Bad} \X {Good, Bad})
    \cup {<<Good, Good, Good>>, <<Nest(Nest(Good))>>, <<Nest(Nest(Bad))>>}

IsCardCases == {<<card>> : card \in Bodies \cup {Spell(effects) : effects \in EffectLists}}

AllAbilitiesCases ==
    {<<Card("spell", 3, 0, own, <<first, second>>)>> :
        own \in AbilitySets("spell"),
        first \in {Damages(abilities) : abilities \in DmgAbilitySets},
        second \in {Good, Nest(Damages({"Lifesteal"}))}}

YieldsCases ==
    (NewCards \cup {Drawn(variant, mana) : variant \in DrawnVariants, mana \in {0, 10}}) \X Samples
=============================================================================
