package tlaconform.mends;

import tlc2.value.impl.*;

/**
 * Bug 1415: kSubset(k, S) of the CommunityModules is a subclass of SUBSET S, and TLC compares, sorts
 * and prints it as if it were that.
 */
public final class KSubsets {
    public static boolean SubsetValue_equals(SubsetValue set, Object other) {
        return isKSubset(set) || isKSubset(other) ? Sets.listed(set).equals(other) : tlc_SubsetValue_equals(set, other);
    }

    public static int SubsetValue_compareTo(SubsetValue set, Object other) {
        return isKSubset(set) || isKSubset(other) ? Sets.listed(set).compareTo(other) : tlc_SubsetValue_compareTo(set, other);
    }

    public static int KSubsetValue_compareTo(Object set, Object other) {
        return Sets.listed((Value) set).compareTo(other);
    }

    public static Value SubsetValue_isSubsetEq(SubsetValue set, Value other) {
        return isKSubset(set) ? Sets.listed(set).isSubsetEq(other) : tlc_SubsetValue_isSubsetEq(set, other);
    }

    public static Value SubsetValue_toSetEnum(SubsetValue set) {
        return isKSubset(set) ? new SetEnumValue(set.elements().all().toArray(new Value[0]), false) : tlc_SubsetValue_toSetEnum(set);
    }

    public static StringBuffer SubsetValue_toString(SubsetValue set, StringBuffer text, int indent, boolean swallowsErrors) {
        return isKSubset(set) ? Sets.listed(set).toString(text, indent, swallowsErrors) : tlc_SubsetValue_toString(set, text, indent, swallowsErrors);
    }

    private static boolean isKSubset(Object value) {
        return value instanceof SubsetValue && value.getClass() != SubsetValue.class;
    }

    private static native boolean tlc_SubsetValue_equals(SubsetValue set, Object other);
    private static native int tlc_SubsetValue_compareTo(SubsetValue set, Object other);
    private static native Value tlc_SubsetValue_isSubsetEq(SubsetValue set, Value other);
    private static native Value tlc_SubsetValue_toSetEnum(SubsetValue set);
    private static native StringBuffer tlc_SubsetValue_toString(SubsetValue set, StringBuffer text, int indent, boolean swallowsErrors);
}
