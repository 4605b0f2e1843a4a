--------------------------- MODULE TlaconformLink ---------------------------
(* The operators by which a rewritten Next talks to the link. TLC runs the   *)
(* methods of TlaconformLink.java in place of these definitions. Every name  *)
(* is our own, since a name that TLC reads can change what CHOOSE picks.     *)
TlaconformSet(TlaconformRegister, TlaconformValue) == FALSE
TlaconformGet(TlaconformRegister) == FALSE
TlaconformOffer(TlaconformValue) == FALSE
TlaconformAmong(TlaconformRegister, TlaconformValue) == FALSE
TlaconformPoint(TlaconformRegister, TlaconformValue) == FALSE
=============================================================================
