package tlaconform.mends;

import tlc2.value.impl.*;

/**
 * TLC sorts a set in place when it first needs to. If that happens while it goes through the set, as
 * in {s \in S : Cardinality(S) > 1}, it skips elements, or takes an unsorted result to be sorted.
 */
public final class Sorting {
    public static Value SetEnumValue_diff(SetEnumValue set, Value other) {
        return tlc_SetEnumValue_diff(sortedBefore(set, other), other);
    }

    public static Value SetEnumValue_cap(SetEnumValue set, Value other) {
        return tlc_SetEnumValue_cap(sortedBefore(set, other), other);
    }

    public static Value SetPredValue_toSetEnum(SetPredValue set) {
        return checked(set.isNormalized(), tlc_SetPredValue_toSetEnum(set));
    }

    public static Value SetDiffValue_toSetEnum(SetDiffValue set) {
        return checked(set.isNormalized(), tlc_SetDiffValue_toSetEnum(set));
    }

    public static Value SetCapValue_toSetEnum(SetCapValue set) {
        return checked(set.isNormalized(), tlc_SetCapValue_toSetEnum(set));
    }

    public static Value SetOfTuplesValue_toSetEnum(SetOfTuplesValue set) {
        return checked(set.isNormalized(), tlc_SetOfTuplesValue_toSetEnum(set));
    }

    public static Value SetOfRcdsValue_toSetEnum(SetOfRcdsValue set) {
        return checked(set.isNormalized(), tlc_SetOfRcdsValue_toSetEnum(set));
    }

    public static Value SetOfFcnsValue_toSetEnum(SetOfFcnsValue set) {
        return checked(set.isNormalized(), tlc_SetOfFcnsValue_toSetEnum(set));
    }

    /** Only a set that is given by a formula can look at the first as it tests an element. */
    private static SetEnumValue sortedBefore(SetEnumValue set, Value other) {
        return other instanceof Reducible || other instanceof UserValue ? set : (SetEnumValue) set.normalize();
    }

    private static Value checked(boolean wasSorted, Value list) {
        ValueVec elements = ((SetEnumValue) list).elems;
        for (int at = 1; !wasSorted && list.isNormalized() && at < elements.size(); at++) {
            if (elements.elementAt(at - 1).compareTo(elements.elementAt(at)) >= 0) {
                return new SetEnumValue(elements, false);
            }
        }
        return list;
    }

    private static native Value tlc_SetEnumValue_diff(SetEnumValue set, Value other);
    private static native Value tlc_SetEnumValue_cap(SetEnumValue set, Value other);
    private static native Value tlc_SetPredValue_toSetEnum(SetPredValue set);
    private static native Value tlc_SetDiffValue_toSetEnum(SetDiffValue set);
    private static native Value tlc_SetCapValue_toSetEnum(SetCapValue set);
    private static native Value tlc_SetOfTuplesValue_toSetEnum(SetOfTuplesValue set);
    private static native Value tlc_SetOfRcdsValue_toSetEnum(SetOfRcdsValue set);
    private static native Value tlc_SetOfFcnsValue_toSetEnum(SetOfFcnsValue set);
}
