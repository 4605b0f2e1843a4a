package tlaconform.mends;

import java.util.*;
import tla2sany.semantic.*;
import tlc2.tool.*;
import tlc2.util.Context;
import tlc2.value.impl.*;
import util.UniqueString;

/** Names in an instantiated module that TLC takes for others. */
public final class Instances {
    /** explore/rebinding.py says which these are, and why. */
    private static final List<String> NOT_FOLDED = Arrays.asList(System.getProperty("tlaconform.notFolded", "").split(","));

    /** Whether TLC must not replace a definition by its value as it loads the spec. */
    public static boolean SpecProcessor_isVetoed(Object processor, UniqueString name) {
        String withoutInstances = name.toString().substring(name.toString().lastIndexOf('!') + 1);
        return NOT_FOLDED.contains(withoutInstances) || tlc_SpecProcessor_isVetoed(processor, name);
    }

    /** Bug 362: a definition with the name of a variable gets that variable's value. */
    public static Object Spec_lookup(Object spec, SymbolNode symbol, Context context, TLCState state, boolean isPrimedUnderEnabled) {
        boolean isVariable = symbol.getKind() == ASTConstants.VariableDeclKind;
        return tlc_Spec_lookup(spec, symbol, context, isVariable ? state : TLCStateFun.Empty, isPrimedUnderEnabled);
    }

    /** Bug 725: an operator with Java code, such as SelectSeq, calls a LAMBDA as if no ENABLED stood round it. */
    public static Value OpLambdaValue_apply(OpLambdaValue lambda, Value[] arguments, int control) {
        return tlc_OpLambdaValue_apply(lambda, arguments, restored(lambda, control));
    }

    /** The same method under its later name. */
    public static Value OpLambdaValue_eval(OpLambdaValue lambda, Value[] arguments, int control) {
        return tlc_OpLambdaValue_eval(lambda, arguments, restored(lambda, control));
    }

    /** Only ENABLED builds its next state as a TLCStateFun. Under a prime, that is the current state. */
    private static int restored(OpLambdaValue lambda, int control) {
        if (lambda.pstate instanceof TLCStateFun) {
            return EvalControl.setEnabled(control);
        }
        return lambda.state instanceof TLCStateFun ? EvalControl.setPrimed(EvalControl.setEnabled(control)) : control;
    }

    private static native boolean tlc_SpecProcessor_isVetoed(Object processor, UniqueString name);
    private static native Object tlc_Spec_lookup(Object spec, SymbolNode symbol, Context context, TLCState state, boolean isPrimedUnderEnabled);
    private static native Value tlc_OpLambdaValue_apply(OpLambdaValue lambda, Value[] arguments, int control);
    private static native Value tlc_OpLambdaValue_eval(OpLambdaValue lambda, Value[] arguments, int control);
}
