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

(* Only a 1 starts a pile, so the 16 places at most are always enough.     *)
APlaceForEveryOne ==
    LET held == UNION {Range(CardsOf(player)) : player \in Range(players)}
    IN  Cardinality({card \in held : card.nr = 1})
            = Cardinality({place \in DOMAIN middle : middle[place] = <<>>})

RowsStayFull ==
    \A player \in Range(players) : Len(player.row) = NrOfCardsInRow(Cardinality(DOMAIN players))

-----------------------------------------------------------------------------
(* A deck in order: the four 1s, then the four 2s, and so on.              *)
Sorted(color) ==
    [i \in 1..(4 * TopNr) |->
        [back |-> color, front |-> AllColors[((i - 1) % 4) + 1], nr |-> ((i - 1) \div 4) + 1]]

(* Decks of 12 cards, where 32 is the 2 in the third colour.  Few cards    *)
(* fit at first, which keeps the game small, and either player can win.    *)
SmallDeals ==
    LET Stack(color, codes) ==
            [i \in DOMAIN codes |->
                [back |-> color, front |-> AllColors[codes[i] \div 10], nr |-> codes[i] % 10]]
    IN  {[Red   |-> Stack("Red",   <<41, 12, 32, 42, 22,  31, 21,  11, 13, 33, 23, 43>>),
          Green |-> Stack("Green", <<32, 12, 33, 22, 42,  31, 21,  41, 11, 13, 23, 43>>)]}

(* This shuffle forgets the order that the pile was in, so the small game  *)
(* soon comes back to states that it has seen.                             *)
Sort(pile) ==
    LET InPile(card) == card \in Range(pile)
    IN  {IF pile = <<>> THEN pile ELSE SelectSeq(Sorted(Head(pile).back), InPile)}

(* Every k-th card of a deck of 40.  41 is a prime, so each comes up once. *)
Stride(k, color) == [i \in 1..40 |-> Sorted(color)[(k * i) % 41]]

FullDeals ==
    {[Red |-> Stride(4, "Red"), Green |-> Stride(3, "Green")],
     [Red |-> Stride(10, "Red"), Green |-> Stride(2, "Green"), Blue |-> Stride(8, "Blue")],
     [Red |-> Stride(5, "Red"), Green |-> Stride(8, "Green"), Blue |-> Stride(2, "Blue"),
      Yellow |-> Stride(6, "Yellow")]}

(* This shuffle brings other cards to the top each time round.             *)
Cut(pile) == {Drop(1, pile) \o Take(1, pile)}
=============================================================================
