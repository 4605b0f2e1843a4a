package tlaconform;

import java.util.*;
import tlaconform.mends.Mends;

/** Mends TLC, and then runs links or the model checker. No class of TLC may be loaded before that. */
public final class Start {
    /** The first argument is "link" or "checker". The others are the marker, or the checker's own. */
    public static void main(String[] arguments) throws Exception {
        Map<String, byte[]> mended = Mends.apply();
        if (arguments[0].equals("link")) {
            new Links(arguments[1], mended).run();
        } else {
            tlc2.TLC.main(Arrays.copyOfRange(arguments, 1, arguments.length));
        }
    }
}
