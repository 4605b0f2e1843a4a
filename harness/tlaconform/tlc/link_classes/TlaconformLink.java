import tlaconform.Steps;
import tlc2.value.impl.BoolValue;
import tlc2.value.impl.IntValue;
import tlc2.value.impl.Value;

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

    /** The function itself. Printing it makes TLC work out every function in it. */
    public static Value TlaconformEager(Value function) {
        try {
            if (function.size() < LARGEST_EAGER_FUNCTION) {
                function.toString();
            }
        } catch (RuntimeException | StackOverflowError error) {
            // A function that cannot be worked out stays as it is.
        }
        return function;
    }
}
