import tlaconform.Points;
import tlaconform.Steps;
import tlaconform.Witnesses;
import tlc2.value.impl.*;

/** The operators of TlaconformLink.tla. TLC finds this class by the name of that module. */
public final class TlaconformLink {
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

    /** The elements of its set that a quantifier is to go through. */
    public static Value TlaconformAmong(Value quantifier, Value set) {
        return Witnesses.among(((IntValue) quantifier).val, set);
    }

    /** Notes a value at a coverage point, and gives it back unless the point is forced. */
    public static Value TlaconformPoint(Value place, Value value) {
        return Points.pass(((IntValue) place).val, value);
    }
}
