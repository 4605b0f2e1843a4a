------------------------------- MODULE Counter ------------------------------
(***************************************************************************)
(* A counter that only goes up.                                            *)
(*                                                                         *)
(* It counts modulo Modulus, so that no run of calls leaves the model.     *)
(***************************************************************************)
EXTENDS Naturals

CONSTANT Modulus

VARIABLE count

Init == count = 0

Increment == count' = (count + 1) % Modulus

Next == Increment

=============================================================================
