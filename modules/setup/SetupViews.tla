----------------------------- MODULE SetupViews -----------------------------
(* Setup once more, with what each seat may see after each step.           *)
EXTENDS MCSetup

VARIABLE views

(* A seat sees no deck, not even its own, and no hand but its own. It      *)
(* learns what is printed only on the cards that it sees.                  *)

View(seat) ==
    LET outside ==
            {card \in setup.extras.SideA : seat = "SideA"} \cup
            {card \in setup.extras.SideB : ExtraMayLookSideBProfile(seat, card, setup.extras.SideB)}
        seen == {setup.profile[each] : each \in SetupPlayers}
                    \cup SetupRange(setup.hand[seat]) \cup outside \cup deployed
    IN  [stage |-> setup.stage,
         activePlayer |-> setup.activePlayer,
         profile |-> setup.profile,
         pool |-> setup.pool,
         deployed |-> deployed,
         deckSize |-> [each \in SetupPlayers |-> Len(setup.deck[each])],
         handSize |-> [each \in SetupPlayers |-> Len(setup.hand[each])],
         hand |-> setup.hand[seat],
         outside |-> outside,
         cards |-> [card \in seen |-> Cards[card]]]

ViewsInit == Init /\ views = <<>>

ViewsNext == Next /\ views' = [seat \in SetupPlayers |-> View(seat)']

-----------------------------------------------------------------------------
(* A few games are enough, if their hands and decks differ.                *)

FewEntries ==
    {WithTraits,
     [WithSpares EXCEPT !.decks = Seats(<<"a", "b", "c", "d", "a", "e">>,
                                        <<"x", "y", "z", "x", "x", "w", "w">>)]}

SameDecks(state) == {state.deck}

SamePile(state, seat) == {state.deck[seat] \o state.hand[seat]}

=============================================================================
