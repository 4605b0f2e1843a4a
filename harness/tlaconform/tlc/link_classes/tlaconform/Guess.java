package tlaconform;

import java.util.*;
import tlc2.value.impl.IntValue;

/**
 * What Python expects the next step to be like. tlc/guesses.py describes it.
 *
 * It knows values only by their sketches, so it may be wrong. Python judges what comes of it.
 */
final class Guess {
    private final Values values;
    private final Sketches sketches;
    private final int[] sites, arguments;
    /** Each has the position of a variable, the sketches of some keys, and that of the value there. */
    private final int[][] parts;

    Guess(Values values, Sketches sketches, PrimitiveIterator.OfInt words) {
        this.values = values;
        this.sketches = sketches;
        sites = Link.list(words);
        arguments = Link.list(words);
        parts = new int[words.nextInt()][];
        for (int at = 0; at < parts.length; at++) {
            parts[at] = Link.list(words);
        }
    }

    /** Whether a label is of one of the sites, and holds each of the arguments. */
    boolean fitsLabel(int label) {
        int[] items = values.partsOf(label);
        if (values.partsOf(items[0]).length > 0) { // It comes with the values of step expressions.
            items = values.partsOf(items[0]);
        }
        if (Arrays.binarySearch(sites, ((IntValue) values.get(items[0])).val) < 0) {
            return false;
        }
        for (int argument : arguments) {
            boolean isHeld = false;
            for (int at = 1; at < items.length && !isHeld; at++) {
                isHeld = sketches.of(items[at]) == argument;
            }
            if (!isHeld) {
                return false;
            }
        }
        return true;
    }

    /** Whether a state, given by the numbers of its values, has all the parts. */
    boolean fitsState(int[] state) {
        for (int[] part : parts) {
            int value = state[part[0]];
            for (int at = 1; at < part.length - 1 && value >= 0; at++) {
                value = sketches.item(value, part[at]);
            }
            if (value < 0 || sketches.of(value) != part[part.length - 1]) {
                return false;
            }
        }
        return true;
    }
}
