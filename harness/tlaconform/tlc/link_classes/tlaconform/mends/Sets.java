package tlaconform.mends;

import tlc2.module.Sequences;
import tlc2.value.impl.*;
import util.Assert;

/** Bug 1407 and its kin: sets of functions, tuples, records or sequences that are built from an empty set. */
public final class Sets {
    public static boolean SetOfFcnsValue_equals(SetOfFcnsValue set, Object other) {
        if (!(other instanceof SetOfFcnsValue)) {
            return tlc_SetOfFcnsValue_equals(set, other);
        }
        SetOfFcnsValue second = (SetOfFcnsValue) other;
        boolean hasNoKeys = set.domain instanceof Reducible && isEmpty(set.domain);
        if (!hasNoKeys && tlc_SetOfFcnsValue_equals(set, second)) {
            return true;
        }
        if (isEmpty(set.domain) || isEmpty(second.domain)) {
            return isEmpty(set.domain) && isEmpty(second.domain);
        }
        return isEmpty(set.range) && isEmpty(second.range);
    }

    public static boolean SetOfFcnsValue_isFinite(SetOfFcnsValue set) {
        return tlc_SetOfFcnsValue_isFinite(set) || isEmpty(set.domain) || (set.range.isFinite() && set.range.size() <= 1);
    }

    public static boolean SetOfTuplesValue_isFinite(SetOfTuplesValue set) {
        return tlc_SetOfTuplesValue_isFinite(set) || isEmpty(set);
    }

    public static boolean SetOfRcdsValue_isFinite(SetOfRcdsValue set) {
        return tlc_SetOfRcdsValue_isFinite(set) || isEmpty(set);
    }

    /** Seq({}) has one element. */
    public static boolean Sequences_isFinite(Sequences set) {
        try {
            return tlc_Sequences_isFinite(set) || isEmpty((Value) Sequences.class.getField("range").get(set));
        } catch (ReflectiveOperationException error) {
            throw new NoSuchFieldError(error.getMessage());
        }
    }

    /** Unlike TLC's own test, this one can answer for most infinite sets. */
    private static boolean isEmpty(Value set) {
        if (set instanceof SetOfFcnsValue) {
            return !isEmpty(((SetOfFcnsValue) set).domain) && isEmpty(((SetOfFcnsValue) set).range);
        }
        if (set instanceof SetOfTuplesValue || set instanceof SetOfRcdsValue) {
            for (Value factor : set instanceof SetOfTuplesValue ? ((SetOfTuplesValue) set).sets : ((SetOfRcdsValue) set).values) {
                if (isEmpty(factor)) {
                    return true;
                }
            }
            return false;
        }
        if (set instanceof IntervalValue) {
            return ((IntervalValue) set).low > ((IntervalValue) set).high;
        }
        boolean isBuiltIn = set instanceof UserValue; // Nat, Int, STRING or Seq(S)
        return !isBuiltIn && set.isFinite() && set.isEmpty();
    }

    /** The set as a sorted list of its elements. */
    static SetEnumValue listed(Value set) {
        Value list = set.toSetEnum();
        if (list == null) {
            Assert.fail("Attempted to enumerate " + set + ", which is not a finite set.");
        }
        return (SetEnumValue) list.normalize();
    }

    private static native boolean tlc_SetOfFcnsValue_equals(SetOfFcnsValue set, Object other);
    private static native boolean tlc_SetOfFcnsValue_isFinite(SetOfFcnsValue set);
    private static native boolean tlc_SetOfTuplesValue_isFinite(SetOfTuplesValue set);
    private static native boolean tlc_SetOfRcdsValue_isFinite(SetOfRcdsValue set);
    private static native boolean tlc_Sequences_isFinite(Sequences set);
}
