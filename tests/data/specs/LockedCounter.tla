--------------------------- MODULE LockedCounter ---------------------------
EXTENDS Naturals

(* --algorithm LockedCounter
variables count = 0, held = FALSE;
process Worker \in 1..3
variable seen = 0;
begin
  Acquire: await ~held; held := TRUE;
  Read: seen := count;
  Write: count := seen + 1;
  Release: held := FALSE;
end process;
end algorithm; *)
============================================================================
