package tlaconform;

import java.util.Arrays;
import tlaconform.mends.Mends;

/** Mends TLC, and then runs the link or the model checker. No class of TLC may be loaded before that. */
public final class Start {
    /** The first argument is "link" or "checker", and the others are that program's. */
    public static void main(String[] arguments) throws Exception {
        Mends.apply();
        String[] rest = Arrays.copyOfRange(arguments, 1, arguments.length);
        if (arguments[0].equals("link")) {
            Link.main(rest);
        } else {
            tlc2.TLC.main(rest);
        }
    }
}
