import tlaconform.Points;
import tlaconform.Steps;
import tlc2.value.impl.*;

/** The operators of TlaconformLink.tla. TLC finds this class by the name of that module. */
public final class TlaconformLink {
    private static final int LARGEST_EAGER_FUNCTION = 100000;

    public static Value TlaconformSet(Value register, Value value) {
        Steps.setRegister(((IntValue) register).val, value);
        return BoolValue.ValTrue;
    }

    public static Value TlaconformGet(Value register) {
        return Steps.register(((IntValue) register).val);
    }

    /** Notes that Next offers a call, and says whether TLC is to try it. */
    public static Value TlaconformOffer(Value label) {
        return Steps.offer(label) ? BoolValue.ValTrue : BoolValue.ValFalse;
    }

    /** Notes a value at a coverage point, and gives it back unless the point is forced. */
    public static Value TlaconformPoint(Value place, Value value) {
        return Points.pass(((IntValue) place).val, value);
    }

    /** The function itself, once TLC has worked out every function that an EXCEPT can reach in it. */
    public static Value TlaconformEager(Value function) {
        try {
            if (function.size() < LARGEST_EAGER_FUNCTION) {
                workOut(function);
            }
        } catch (RuntimeException | StackOverflowError error) {
            // A function that cannot be worked out stays as it is.
        }
        return function;
    }

    private static void workOut(Value value) {
        Value[] parts = {};
        if (value instanceof RecordValue) {
            parts = ((RecordValue) value).values;
        } else if (value instanceof TupleValue) {
            parts = ((TupleValue) value).elems;
        } else if (value instanceof FcnRcdValue) {
            parts = ((FcnRcdValue) value).values;
        } else if (value instanceof FcnLambdaValue) {
            try {
                parts = new Value[] {value.toFcnRcd()}; // The function keeps this result.
            } catch (RuntimeException | StackOverflowError error) {
                // It stays as it is, and the functions beside it are still worked out.
            }
        }
        for (Value part : parts) {
            workOut(part);
        }
    }
}
