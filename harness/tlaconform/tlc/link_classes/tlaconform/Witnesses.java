package tlaconform;

import java.util.*;
import tlc2.value.impl.*;

/**
 * Decides which elements of its set a quantifier of Next goes through. tlc/focus.py describes it.
 *
 * Whatever it gives is a subset of that set, so each step that TLC finds is a step of the spec.
 */
public final class Witnesses {
    private static final int ANY = -1;
    /** A set with fewer elements is gone through whole, as TLC itself builds sets up to this size. */
    private static final int TOO_MANY = 1_000_000;
    /** Null while the spec loads. TLC then tries to split Next, and must leave these sets alone. */
    static Witnesses current;

    /** The quantifiers whose sets could not be listed, since Python was last told. */
    private final Set<Integer> unlisted = new TreeSet<>();
    /** The quantifiers whose sets had none of their pinned values, since then. */
    private final Set<Integer> missed = new TreeSet<>();
    /** Each is a quantifier, and the positions of those shown values that were in its set. */
    private final List<List<Integer>> witnessed = new ArrayList<>();
    private Values values;
    private Value[] shown = new Value[0];
    /** By quantifier, the set that it last went through, and its elements among those shown. */
    private final Map<Integer, Value[]> lastAmongShown = new HashMap<>();
    /** By quantifier, the words of each of its values, or null for any. Null if there is no focus. */
    private Map<Integer, int[][]> pins;

    void show(Values values, PrimitiveIterator.OfInt words) {
        shown = new Value[words.nextInt()];
        for (int at = 0; at < shown.length; at++) {
            shown[at] = read(values, Link.list(words));
        }
        lastAmongShown.clear();
    }

    /** Null for what is no value to TLC, as the set that a log's [0, "z"] may stand for. */
    private static Value read(Values values, int[] words) {
        try {
            return values.read(Arrays.stream(words).iterator());
        } catch (RuntimeException error) {
            return null;
        }
    }

    /** Reads the focus of a question; null words stand for none. */
    void focus(Values values, PrimitiveIterator.OfInt words) {
        this.values = values;
        current = this;
        int count = words == null ? ANY : words.nextInt();
        pins = count == ANY ? null : new HashMap<>();
        for (; count > 0; count--) {
            int quantifier = words.nextInt(), size = words.nextInt();
            int[][] pinned = size == ANY ? null : new int[size][];
            for (int at = 0; at < size; at++) {
                pinned[at] = Link.list(words);
            }
            pins.put(quantifier, pinned);
        }
    }

    /** Appends the fields of an answer that tell what is new. */
    void report(StringBuilder json) {
        if (!unlisted.isEmpty() || !missed.isEmpty()) {
            Link.appendList(json.append("\"unlisted\":"), unlisted).append(',');
            Link.appendList(json.append("\"missed\":"), missed).append(',');
            Link.appendList(json.append("\"witnessed\":"), witnessed).append(',');
        }
        unlisted.clear();
        missed.clear();
        witnessed.clear();
    }

    public static Value among(int quantifier, Value set) {
        return Objects.requireNonNull(current, "no step is asked for").elements(quantifier, set);
    }

    private Value elements(int quantifier, Value set) {
        if (!(set instanceof Enumerable || set instanceof UserValue)) {
            return set; // It is no set, as TLC will say.
        }
        if (pins != null && !pins.containsKey(quantifier)) {
            return SetEnumValue.EmptySet;
        }
        int[][] pinned = pins == null ? null : pins.get(quantifier);
        boolean isListed = canList(set);
        if (!isListed) {
            unlisted.add(quantifier);
        }
        if (pinned == null) {
            return isListed ? set : amongShown(quantifier, set);
        }
        ValueVec found = new ValueVec();
        for (int[] words : pinned) {
            if (isListed && Values.isText(words)) {
                addByText(set, words, found);
                continue;
            }
            Value value = read(values, words);
            if (isMember(set, value)) {
                found.addElement(value);
            }
        }
        if (found.size() == 0) {
            missed.add(quantifier);
        }
        return unsorted(found);
    }

    private Value amongShown(int quantifier, Value set) {
        Value[] last = lastAmongShown.get(quantifier);
        if (last == null || last[0] != set) {
            ValueVec found = new ValueVec();
            List<Integer> row = new ArrayList<>(Collections.singleton(quantifier));
            for (int at = 0; at < shown.length; at++) {
                if (isMember(set, shown[at])) {
                    found.addElement(shown[at]);
                    row.add(at);
                }
            }
            witnessed.add(row);
            lastAmongShown.put(quantifier, last = new Value[] {set, unsorted(found)});
        }
        return last[1];
    }

    /** Sorting could compare values of different kinds, as in a union with Nat. */
    private static Value unsorted(ValueVec distinct) {
        return new SetEnumValue(distinct, true);
    }

    /** Makes no string of TLC's, since a new one could change what CHOOSE picks. */
    private static void addByText(Value set, int[] words, ValueVec found) {
        String text = new String(words, 2, words.length - 2);
        ValueEnumeration elements = ((Enumerable) set).elements();
        for (Value each = elements.nextElement(); each != null; each = elements.nextElement()) {
            if (Values.hasText(each, words[0], text)) {
                found.addElement(each);
                return;
            }
        }
    }

    /** TLC fails to compare values of different kinds, such as a string and a number. */
    private static boolean isMember(Value set, Value value) {
        if (value == null) {
            return false;
        }
        if (set instanceof SetCupValue) {
            return isMember(((SetCupValue) set).set1, value) || isMember(((SetCupValue) set).set2, value);
        }
        try {
            return set.member(value);
        } catch (RuntimeException error) {
            return set instanceof SetEnumValue && hasAmongOtherKinds((SetEnumValue) set, value);
        }
    }

    private static boolean hasAmongOtherKinds(SetEnumValue set, Value value) {
        return set.elems.size() > 1
            && Arrays.stream(set.elems.toArray()).anyMatch(each -> isMember(new SetEnumValue(new Value[] {each}, true), value));
    }

    private static boolean canList(Value set) {
        if (set instanceof SetEnumValue) {
            return true;
        }
        if (set instanceof SetPredValue) {
            return canList(((SetPredValue) set).inVal);
        }
        try {
            if (!set.isFinite()) {
                return false;
            }
        } catch (RuntimeException error) {
            return false; // It is a part of an infinite set.
        }
        try {
            return set.size() < TOO_MANY;
        } catch (RuntimeException error) {
            // TLC reports any other failure itself, as it goes through the set.
            return !Link.textOf(error).matches("(?is).*(overflow|too big).*");
        }
    }
}
