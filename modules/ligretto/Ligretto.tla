------------------------------ MODULE Ligretto ------------------------------
(***************************************************************************)
(* The card game Ligretto, after the Clean definition module `ligretto`.   *)
(*                                                                         *)
(* Each of 2 to 4 players deals a deck into a row, a Ligretto pile and a   *)
(* hand.  There are no turns: all race to build piles in the middle, from  *)
(* 1 upwards in one colour.  A gap in the row is filled from the Ligretto  *)
(* pile, and whoever empties that pile wins.                               *)
(*                                                                         *)
(* Modelled: the source's ten functions, and one round of the game.        *)
(* Left out: scoring, and chance.  A shuffle is a witness: its result is   *)
(* an argument, which must hold the right cards.                           *)
(*                                                                         *)
(* A card is a record [back, front, nr].  A pile is a sequence of cards    *)
(* whose head is its top.                                                  *)
(***************************************************************************)
EXTENDS FiniteSets, Naturals, Sequences

CONSTANTS
    TopNr,         \* the highest number on a card: 10 in the real game
    LigrettoSize,  \* the cards dealt to a Ligretto pile: 10 in the real game
    Deals,         \* the deals to try: each maps the players' colours to shuffled decks
    Shuffles(_),   \* the orders to try when a pile is shuffled
    Nothing,       \* no card, or no winner
    Abort          \* the result of a function that refuses its arguments

Range(seq) == {seq[i] : i \in DOMAIN seq}
Take(n, pile) == SubSeq(pile, 1, IF n < Len(pile) THEN n ELSE Len(pile))
Drop(n, pile) == SubSeq(pile, n + 1, Len(pile))
Reverse(pile) == [i \in DOMAIN pile |-> pile[Len(pile) + 1 - i]]
IsShuffleOf(pile, cards) == Range(pile) = cards /\ Len(pile) = Cardinality(cards)

AllColors == <<"Red", "Green", "Blue", "Yellow">>
Deck(color) == [back : {color}, front : Range(AllColors), nr : 1..TopNr]

-----------------------------------------------------------------------------
(* The ten functions.                                                      *)

NrOfCardsInRow(n) == CASE n = 2 -> 5 [] n = 3 -> 4 [] n = 4 -> 3 [] OTHER -> Abort

Colors(n) == IF n \in 2..4 THEN Take(n, AllColors) ELSE Abort

InitialPlayer(n, color, deck) ==
    IF Colors(n) # Abort /\ color \in Range(Colors(n)) /\ IsShuffleOf(deck, Deck(color))
    THEN LET rest == Drop(NrOfCardsInRow(n), deck)
         IN  [color    |-> color,
              row      |-> Take(NrOfCardsInRow(n), deck),
              ligretto |-> Take(LigrettoSize, rest),
              hand     |-> [conceal |-> Drop(LigrettoSize, rest), discard |-> <<>>]]
    ELSE Abort

RowCard(rowNr, player) == IF rowNr \in DOMAIN player.row THEN player.row[rowNr] ELSE Abort

MoveLigrettoCardToRow(rowNr, player) ==
    IF rowNr \in DOMAIN player.row /\ player.ligretto # <<>>
    THEN [player EXCEPT !.row[rowNr] = Head(player.ligretto), !.ligretto = Tail(@)]
    ELSE Abort

TopDiscard(player) == IF player.hand.discard # <<>> THEN Head(player.hand.discard) ELSE Nothing

ShuffleHand(shuffled, player) ==
    IF player.hand.conceal = <<>> /\ IsShuffleOf(shuffled, Range(player.hand.discard))
    THEN [player EXCEPT !.hand = [conceal |-> shuffled, discard |-> <<>>]]
    ELSE Abort

RemoveTopOfDiscard(player) ==
    IF player.hand.discard # <<>> THEN [player EXCEPT !.hand.discard = Tail(@)] ELSE Abort

SwapDiscards(player) ==
    IF player.hand.conceal # <<>>
    THEN [player EXCEPT !.hand.conceal = Drop(3, @),
                        !.hand.discard = Reverse(Take(3, player.hand.conceal)) \o @]
    ELSE Abort

CardMatchesTopOfPile(card, pile) ==
    IF pile = <<>>
    THEN card.nr = 1
    ELSE card.front = Head(pile).front /\ card.nr = Head(pile).nr + 1

-----------------------------------------------------------------------------
(* The game.                                                               *)

VARIABLES
    players,  \* each player, by colour
    middle,   \* the piles that all play on: one place for each 1 in the game, so 16 at most
    winner    \* a colour, or Nothing

vars == <<players, middle, winner>>

Init ==
    \E deal \in Deals :
        LET n == Cardinality(DOMAIN deal)
        IN  /\ players = [color \in DOMAIN deal |-> InitialPlayer(n, color, deal[color])]
            /\ middle = [place \in 1..(4 * n) |-> <<>>]
            /\ winner = Nothing

(* The part that all moves share: the round is still on, no function       *)
(* refused, and the mover's cards now lie as in `player`.                  *)
Update(color, player) ==
    /\ winner = Nothing
    /\ player # Abort
    /\ players' = [players EXCEPT ![color] = player]
    /\ winner' = IF player.ligretto = <<>> THEN color ELSE Nothing

(* The card goes on the first pile that takes it.                          *)
PutInMiddle(card) ==
    LET places == {place \in DOMAIN middle : CardMatchesTopOfPile(card, middle[place])}
        first  == CHOOSE place \in places : \A other \in places : place <= other
    IN  /\ places # {}
        /\ middle' = [middle EXCEPT ![first] = <<card>> \o @]

PlayRowCard(color, rowNr) ==
    /\ Update(color, MoveLigrettoCardToRow(rowNr, players[color]))
    /\ PutInMiddle(RowCard(rowNr, players[color]))

PlayDiscard(color) ==
    /\ Update(color, RemoveTopOfDiscard(players[color]))
    /\ PutInMiddle(TopDiscard(players[color]))

TurnHand(color) ==
    /\ Update(color, SwapDiscards(players[color]))
    /\ UNCHANGED middle

Reshuffle(color, shuffled) ==
    /\ Update(color, ShuffleHand(shuffled, players[color]))
    /\ UNCHANGED middle

Next ==
    \E color \in DOMAIN players :
        \/ \E rowNr \in DOMAIN players[color].row : PlayRowCard(color, rowNr)
        \/ PlayDiscard(color)
        \/ TurnHand(color)
        \/ \E shuffled \in Shuffles(players[color].hand.discard) : Reshuffle(color, shuffled)

Spec == Init /\ [][Next]_vars
=============================================================================
