---------------------------- MODULE LigrettoCases ----------------------------
(* Arguments for the ten functions, on both sides of each abort condition. *)
EXTENDS MCLigretto

Cards == Stride(7, "Red")

(* A player with so many cards in each place, all of them different.       *)
Player(row, ligretto, conceal, discard) ==
    [color    |-> "Red",
     row      |-> Take(row, Cards),
     ligretto |-> Take(ligretto, Drop(5, Cards)),
     hand     |-> [conceal |-> Take(conceal, Drop(15, Cards)),
                   discard |-> Take(discard, Drop(25, Cards))]]

(* The same cards in another order, and each way to get that wrong: a card *)
(* lost, doubled, doubled in place of another, or swapped for a stranger.  *)
Tampered(pile) ==
    {Reverse(pile), Drop(1, pile), Take(1, pile) \o pile, Take(1, Reverse(pile)) \o Drop(1, pile),
     Take(1, Sorted("Blue")) \o Drop(1, pile)}

DeckCases == {<<color>> : color \in Range(AllColors)}

NrOfCardsInRowCases == {<<n>> : n \in 0..6}

ColorsCases == NrOfCardsInRowCases

InitialPlayerCases ==
    {<<n, color, Stride(n + 1, color)>> : n \in 1..5, color \in Range(AllColors)}
    \cup ({2} \X {"Red", "Green"} \X Tampered(Cards))

RowCardCases == (0..6) \X {Player(row, 2, 2, 2) : row \in 3..5}

MoveLigrettoCardToRowCases ==
    (0..6) \X {Player(row, ligretto, 2, 2) : row \in 3..5, ligretto \in {0, 1, 2, 10}}

Hands == {Player(3, 2, conceal, discard) : conceal \in {0, 1, 2, 3, 4, 7}, discard \in {0, 1, 2, 5}}

TopDiscardCases == {<<player>> : player \in Hands}

ShuffleHandCases == UNION {Tampered(player.hand.discard) \X {player} : player \in Hands}

RemoveTopOfDiscardCases == TopDiscardCases

SwapDiscardsCases == TopDiscardCases

BluePile(height) ==
    [i \in 1..height |-> [back |-> "Green", front |-> "Blue", nr |-> height + 1 - i]]

CardMatchesTopOfPileCases ==
    [back : {"Red", "Green"}, front : {"Green", "Blue"}, nr : {1, 2, 3, 4, 9, 10}]
    \X {BluePile(height) : height \in {0, 1, 2, 9, 10}}
=============================================================================
