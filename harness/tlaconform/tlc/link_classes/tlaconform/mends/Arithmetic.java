package tlaconform.mends;

import tlc2.module.Integers;
import tlc2.output.EC;
import tlc2.tool.EvalException;
import tlc2.value.impl.*;

/** Numbers that TLC rounds the wrong way, or lets overflow without a word. */
public final class Arithmetic {
    /** In a spec that extends only Naturals, TLC takes (0 - 1) \div 2 to be 0. */
    public static IntValue Naturals_Divide(IntValue dividend, IntValue divisor) {
        return Integers.Divide(dividend, divisor);
    }

    public static IntValue Bags_BagCardinality(Value bag) {
        IntValue count = tlc_Bags_BagCardinality(bag);
        requireEqual(count.val, copies(bag));
        return count;
    }

    public static Value Bags_BagCup(Value first, Value second) {
        Value sum = tlc_Bags_BagCup(first, second);
        requireEqual(copies(sum), copies(first) + copies(second));
        return sum;
    }

    public static Value Bags_BagOfAll(Value operator, Value bag) {
        Value image = tlc_Bags_BagOfAll(operator, bag);
        requireEqual(copies(image), copies(bag));
        return image;
    }

    public static Value Bags_BagUnion(Value bags) {
        Value sum = tlc_Bags_BagUnion(bags);
        long expected = 0;
        for (Value bag : Sets.listed(bags).elems.toArray()) {
            expected += copies(bag);
        }
        requireEqual(copies(sum), expected);
        return sum;
    }

    private static long copies(Value bag) {
        long total = 0;
        for (Value count : ((FcnRcdValue) bag.toFcnRcd()).values) {
            total += count instanceof IntValue ? ((IntValue) count).val : 0;
        }
        return total;
    }

    private static void requireEqual(long found, long expected) {
        if (found != expected) {
            throw new EvalException(EC.TLC_MODULE_OVERFLOW, "the " + expected + " copies in a bag");
        }
    }

    private static native IntValue tlc_Bags_BagCardinality(Value bag);
    private static native Value tlc_Bags_BagCup(Value first, Value second);
    private static native Value tlc_Bags_BagOfAll(Value operator, Value bag);
    private static native Value tlc_Bags_BagUnion(Value bags);
}
