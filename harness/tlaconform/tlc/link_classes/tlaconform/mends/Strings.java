package tlaconform.mends;

import tlc2.module.Sequences;
import tlc2.value.impl.*;
import util.Assert;

/**
 * Bug 512: older TLC takes "ab" to be <<"a", "b">>, though a letter is no string. Current TLC fails on
 * any such comparison. These methods fail only where TLC would find the two alike.
 */
public final class Strings {
    public static boolean TupleValue_equals(TupleValue tuple, Object other) {
        return unlessString(tlc_TupleValue_equals(tuple, other), other);
    }

    public static int TupleValue_compareTo(TupleValue tuple, Object other) {
        int order = tlc_TupleValue_compareTo(tuple, other);
        unlessString(order == 0, other);
        return order;
    }

    public static boolean Sequences_member(Sequences set, Value element) {
        return unlessString(tlc_Sequences_member(set, element), element);
    }

    public static boolean SetOfTuplesValue_member(SetOfTuplesValue set, Value element) {
        return unlessString(tlc_SetOfTuplesValue_member(set, element), element);
    }

    private static boolean unlessString(boolean isAlike, Object value) {
        if (isAlike && value instanceof StringValue && ((StringValue) value).length() > 0) {
            Assert.fail("Attempted to compare the string " + value + " with a sequence of strings.");
        }
        return isAlike;
    }

    private static native boolean tlc_TupleValue_equals(TupleValue tuple, Object other);
    private static native int tlc_TupleValue_compareTo(TupleValue tuple, Object other);
    private static native boolean tlc_Sequences_member(Sequences set, Value element);
    private static native boolean tlc_SetOfTuplesValue_member(SetOfTuplesValue set, Value element);
}
