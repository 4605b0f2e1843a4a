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
    private final int[] sites;
    /** Each has the sketches of some keys in an argument, and that of the value there. */
    private final int[][] arguments;
    /** Each has the position of a variable, the sketches of some keys, and that of the value there. */
    private final int[][] parts;

    Guess(Values values, Sketches sketches, PrimitiveIterator.OfInt words) {
        this.values = values;
        this.sketches = sketches;
        sites = Link.list(words);
        arguments = lists(words);
        parts = lists(words);
    }

    private static int[][] lists(PrimitiveIterator.OfInt words) {
        int[][] lists = new int[words.nextInt()][];
        for (int at = 0; at < lists.length; at++) {
            lists[at] = Link.list(words);
        }
        return lists;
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
        for (int[] argument : arguments) {
            boolean isHeld = false;
            for (int at = 1; at < items.length && !isHeld; at++) {
                isHeld = holds(items[at], argument, 0) || holds(attempted(items[at]), argument, 0);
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
            if (!holds(state[part[0]], part, 1)) {
                return false;
            }
        }
        return true;
    }

    /** Whether the keys of a path, from some position on, lead to what its last sketch is of. */
    private boolean holds(int value, int[] path, int first) {
        for (int at = first; at < path.length - 1 && value >= 0; at++) {
            value = sketches.item(value, path[at]);
        }
        return value >= 0 && sketches.of(value) == path[path.length - 1];
    }

    /** A label holds an argument that may lack a value under one key. -1 for any other item. */
    private int attempted(int item) {
        int[] parts = values.partsOf(item);
        return values.hasKeys(item) && parts.length == 2 ? parts[1] : -1;
    }
}
