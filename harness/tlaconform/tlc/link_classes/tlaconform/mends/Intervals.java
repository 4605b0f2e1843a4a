package tlaconform.mends;

import tlc2.value.impl.*;

/** Intervals that are empty, or that reach the end of TLC's integers. */
public final class Intervals {
    private static final int FAR = 1 << 30;

    /** Bug 1432: TLC tells the functions on 2..1 and on 1..0 apart. So every empty interval is 1..0. */
    public static IntervalValue Naturals_DotDot(IntValue low, IntValue high) {
        return low.val > high.val ? new IntervalValue(1, 0) : new IntervalValue(low.val, high.val);
    }

    public static IntervalValue Integers_DotDot(IntValue low, IntValue high) {
        return Naturals_DotDot(low, high);
    }

    /** Bug 1433: here and in the next four methods, TLC counts on past the largest integer. */
    public static ValueEnumeration IntervalValue_elements(IntervalValue interval) {
        if (!reachesEnd(interval)) {
            return tlc_IntervalValue_elements(interval);
        }
        return new ValueEnumeration() {
            private long next = interval.low;

            @Override
            public void reset() {
                next = interval.low;
            }

            @Override
            public Value nextElement() {
                return next > interval.high ? null : IntValue.gen((int) next++);
            }
        };
    }

    public static Value IntervalValue_diff(IntervalValue interval, Value other) {
        return reachesEnd(interval) ? Sets.listed(interval).diff(other) : tlc_IntervalValue_diff(interval, other);
    }

    public static Value IntervalValue_cap(IntervalValue interval, Value other) {
        return reachesEnd(interval) ? Sets.listed(interval).cap(other) : tlc_IntervalValue_cap(interval, other);
    }

    public static Value IntervalValue_cup(IntervalValue interval, Value other) {
        boolean isListed = reachesEnd(interval) && other instanceof Reducible;
        return isListed ? Sets.listed(interval).cup(other) : tlc_IntervalValue_cup(interval, other);
    }

    public static long IntervalValue_fingerPrint(IntervalValue interval, long start) {
        return reachesEnd(interval) ? Sets.listed(interval).fingerPrint(start) : tlc_IntervalValue_fingerPrint(interval, start);
    }

    /** PR 1434: TLC compares a key with one of an interval by subtracting, which can overflow. */
    public static int FcnRcdValue_compareToInterval(FcnRcdValue function, FcnRcdValue other) {
        boolean mayOverflow = hasFarKey(function) || hasFarKey(other);
        return mayOverflow ? withListedKeys(function).compareTo(withListedKeys(other)) : tlc_FcnRcdValue_compareToInterval(function, other);
    }

    public static int FcnRcdValue_compareOtherInterval(FcnRcdValue function, FcnRcdValue other) {
        boolean mayOverflow = other.intv != null && (hasFarKey(function) || hasFarKey(other));
        return mayOverflow ? function.compareTo(withListedKeys(other)) : tlc_FcnRcdValue_compareOtherInterval(function, other);
    }

    private static boolean reachesEnd(IntervalValue interval) {
        return interval.high == Integer.MAX_VALUE;
    }

    /** The keys are sorted by now, so the first and the last tell. */
    private static boolean hasFarKey(FcnRcdValue function) {
        if (function.intv != null) {
            return isFar(function.intv.low) || isFar(function.intv.high);
        }
        int count = function.domain.length;
        return count > 0 && (isFar(function.domain[0]) || isFar(function.domain[count - 1]));
    }

    private static boolean isFar(Value key) {
        return key instanceof IntValue && isFar(((IntValue) key).val);
    }

    private static boolean isFar(int key) {
        return key <= -FAR || key >= FAR;
    }

    private static FcnRcdValue withListedKeys(FcnRcdValue function) {
        return new FcnRcdValue(function.getDomainAsValues(), function.values, true);
    }

    private static native ValueEnumeration tlc_IntervalValue_elements(IntervalValue interval);
    private static native Value tlc_IntervalValue_diff(IntervalValue interval, Value other);
    private static native Value tlc_IntervalValue_cap(IntervalValue interval, Value other);
    private static native Value tlc_IntervalValue_cup(IntervalValue interval, Value other);
    private static native long tlc_IntervalValue_fingerPrint(IntervalValue interval, long start);
    private static native int tlc_FcnRcdValue_compareToInterval(FcnRcdValue function, FcnRcdValue other);
    private static native int tlc_FcnRcdValue_compareOtherInterval(FcnRcdValue function, FcnRcdValue other);
}
