------------------------------- MODULE MCSetup -------------------------------
(* The cards and decks with which TLC explores SetupGame. *)
EXTENDS SetupGame

Printed(name, owner, side, kind) ==
    [name |-> name, owner |-> owner, side |-> side, kind |-> kind,
     subtypes |-> {}, profileFamily |-> "Ordinary"]

\* Only the first two are legal profiles, so Init has something to rule out.
MCCards ==
    [warden |-> Printed("Warden", "SideA", "SideA", "Profile"),
     scout |-> Printed("Scout", "SideB", "SideB", "Profile"),
     loan |-> Printed("Envoy", "SideA", "SideB", "Profile"),
     gate |-> Printed("Gate", "SideA", "SideA", "Barrier")]

\* Every deck has duplicates. Five cards are just enough for a hand, and four are too few.
MCDeckLists ==
    {[SideA |-> <<"a", "b", "a", "c", "d", "b", "e">>, SideB |-> <<"x", "y", "x", "z", "w">>],
     [SideA |-> <<"a", "b", "a", "b">>, SideB |-> <<"x", "y", "x", "y", "x", "y">>],
     [SideA |-> <<"a", "b", "a", "b", "a", "b">>, SideB |-> <<"x", "y", "x", "y">>]}

MCExtras == [SideA |-> {}, SideB |-> {"trait"}]

=============================================================================
