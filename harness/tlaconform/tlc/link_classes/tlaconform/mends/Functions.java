package tlaconform.mends;

import java.util.*;
import tlc2.value.IValue;
import tlc2.value.impl.*;

/**
 * Functions that TLC damages. A FcnLambdaValue is one that it has not yet worked out, with a list of
 * its EXCEPTs. A FcnRcdValue is a table, whose keys are an array or an interval.
 */
public final class Functions {
    /** Bug 1145: the function loses its EXCEPTs where it is read as a sequence. */
    public static Value FcnLambdaValue_toTuple(FcnLambdaValue function) {
        Value sequence = tlc_FcnLambdaValue_toTuple(function);
        return sequence == null || function.excepts == null ? sequence : function.toFcnRcd().toTuple();
    }

    /** Bug 1302: TLC uses up the EXCEPTs as it applies them, though other functions share them. */
    public static Value FcnLambdaValue_toFcnRcd(FcnLambdaValue function) {
        ValueExcept[] shared = function.excepts;
        if (shared == null || function.fcnRcd != null) {
            return tlc_FcnLambdaValue_toFcnRcd(function);
        }
        function.excepts = new ValueExcept[shared.length];
        for (int at = 0; at < shared.length; at++) {
            function.excepts[at] = new ValueExcept(shared[at], shared[at].idx);
        }
        try {
            return tlc_FcnLambdaValue_toFcnRcd(function);
        } finally {
            function.excepts = shared;
        }
    }

    /** Older TLC changes the wrong entry of a table on an interval, as in [TLCEval(<<1, 2>>) EXCEPT ![1] = 0]. */
    public static Value FcnRcdValue_takeExcept(FcnRcdValue function, ValueExcept except) {
        boolean hasKey = function.intv != null && except.idx < except.path.length
            && except.current() instanceof IntValue && function.intv.member(except.current());
        if (!hasKey) {
            return tlc_FcnRcdValue_takeExcept(function, except);
        }
        int at = ((IntValue) except.current()).val - function.intv.low;
        Value[] items = function.values.clone();
        items[at] = items[at].takeExcept(new ValueExcept(except, except.idx + 1));
        return new FcnRcdValue(function.intv, items);
    }

    /** Bug 726: Print sorts a copy that shares its keys with the function, which mixes up its entries. */
    public static IValue FcnRcdValue_deepCopy(FcnRcdValue function) {
        FcnRcdValue copy = (FcnRcdValue) tlc_FcnRcdValue_deepCopy(function);
        return copy.intv != null ? copy : new FcnRcdValue(copy.domain.clone(), copy.values, copy.isNormalized());
    }

    /** Bug 652: older TLC fails on the values of two functions that differ in their keys. */
    public static boolean FcnRcdValue_equals(FcnRcdValue function, Object other) {
        try {
            return tlc_FcnRcdValue_equals(function, other);
        } catch (RuntimeException error) {
            return falseIfKeysDiffer(function, other, error);
        }
    }

    public static boolean RecordValue_equals(RecordValue record, Object other) {
        try {
            return tlc_RecordValue_equals(record, other);
        } catch (RuntimeException error) {
            return falseIfKeysDiffer(record, other, error);
        }
    }

    private static boolean falseIfKeysDiffer(Value function, Object other, RuntimeException error) {
        boolean isTable = other instanceof FcnRcdValue || other instanceof RecordValue || other instanceof TupleValue;
        if (isTable && !keys(function).equals(keys((Value) other))) {
            return false;
        }
        throw error;
    }

    private static Value keys(Value function) {
        return ((FcnRcdValue) function.toFcnRcd()).getDomain();
    }

    /** TLC mixes up the sets of [a, b \in S, <<c, d>> \in T |-> e]. */
    public static ValueEnumeration FcnParams_elements(FcnParams parameters) {
        List<Value> sets = new ArrayList<>();
        boolean isMixedUp = false;
        for (int at = 0; at < parameters.domains.length; at++) {
            isMixedUp |= parameters.isTuples[at] && sets.size() != at;
            sets.addAll(Collections.nCopies(parameters.isTuples[at] ? 1 : parameters.formals[at].length, parameters.domains[at]));
        }
        return isMixedUp ? new SetOfTuplesValue(sets.toArray(new Value[0])).elements() : tlc_FcnParams_elements(parameters);
    }

    private static native Value tlc_FcnLambdaValue_toTuple(FcnLambdaValue function);
    private static native Value tlc_FcnLambdaValue_toFcnRcd(FcnLambdaValue function);
    private static native Value tlc_FcnRcdValue_takeExcept(FcnRcdValue function, ValueExcept except);
    private static native IValue tlc_FcnRcdValue_deepCopy(FcnRcdValue function);
    private static native boolean tlc_FcnRcdValue_equals(FcnRcdValue function, Object other);
    private static native boolean tlc_RecordValue_equals(RecordValue record, Object other);
    private static native ValueEnumeration tlc_FcnParams_elements(FcnParams parameters);
}
