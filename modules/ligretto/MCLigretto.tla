----------------------------- MODULE MCLigretto -----------------------------
(***************************************************************************)
(* What TLC checks of Ligretto, and the deals and shuffles that it tries.  *)
(***************************************************************************)
EXTENDS Ligretto

RECURSIVE Join(_)
Join(piles) == IF piles = <<>> THEN <<>> ELSE Head(piles) \o Join(Tail(piles))

CardsOf(player) == player.row \o player.ligretto \o player.hand.conceal \o player.hand.discard

NoCardLostOrDoubled ==
    LET played == Join(middle)
    IN  \A color \in DOMAIN players :
            LET Own(card) == card.back = color
            IN  IsShuffleOf(CardsOf(players[color]) \o SelectSeq(played, Own), Deck(color))

MiddlePilesAscend ==
    \A pile \in Range(middle) : \A i \in DOMAIN pile :
        pile[i].nr = Len(pile) + 1 - i /\ pile[i].front = Head(pile).front

AtMost16Piles == Len(middle) <= 16

RowsStayFull ==
    \A player \in Range(players) : Len(player.row) = NrOfCardsInRow(Cardinality(DOMAIN players))

-----------------------------------------------------------------------------
(* A deck in order: the four 1s, then the four 2s, and so on.              *)
Sorted(color) ==
    [i \in 1..(4 * TopNr) |->
        [back |-> color, front |-> AllColors[((i - 1) % 4) + 1], nr |-> ((i - 1) \div 4) + 1]]

(* Every k-th card, round and round.  That reaches each card, because the  *)
(* decks of 12 and 40 cards are each one short of a prime.                 *)
Stride(k, deck) == [i \in DOMAIN deck |-> deck[(k * i) % (Len(deck) + 1)]]

(* A deal for as many players as there are strides.                        *)
Deal(strides) ==
    [color \in Range(Colors(Len(strides))) |->
        Stride(strides[CHOOSE i \in DOMAIN strides : AllColors[i] = color], Sorted(color))]

SmallDeals == {Deal(<<4, 6>>)}
FullDeals == {Deal(<<1, 2>>), Deal(<<2, 1, 3>>), Deal(<<3, 2, 1, 21>>)}

(* One cut is enough to bring other cards to the top of the discards.      *)
Cut(pile) == {Drop(1, pile) \o Take(1, pile)}
=============================================================================
