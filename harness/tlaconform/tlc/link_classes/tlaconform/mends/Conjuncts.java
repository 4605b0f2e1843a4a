package tlaconform.mends;

import tla2sany.semantic.*;
import tlc2.tool.*;
import tlc2.tool.coverage.CostModel;
import tlc2.tool.impl.Tool;
import tlc2.util.Context;
import tlc2.value.impl.*;
import util.UniqueString;

/**
 * Formulas that TLC misreads where it builds a state: in the initial predicate, in an action and
 * under ENABLED. In each, `rest` holds the conjuncts that are still to come.
 *
 * Older TLC cannot give a variable its value by x' \subseteq S (PR 1287). And every TLC takes a
 * conjunct f[k] for the body of f if it has not yet worked f out, which drops any EXCEPT on f.
 */
public final class Conjuncts {
    public static void Tool_getInitStatesAppl(
            Tool tool, OpApplNode formula, Object rest, Context context, TLCState state, IStateFunctor found, CostModel cost) {
        SymbolNode variable = is(formula, ToolGlobals.OP_subseteq) ? tool.getVar(formula.getArgs()[0], context, false, tool.getId()) : null;
        if (isOpen(variable, state)) {
            ValueEnumeration subsets = subsets(tool.eval(formula.getArgs()[1], context, state, TLCState.Empty, EvalControl.Init, cost));
            for (Value subset = subsets.nextElement(); subset != null; subset = subsets.nextElement()) {
                tlc_Tool_getInitStates(tool, rest, state.bind(variable.getName(), subset), found, cost);
                state.unbind(variable.getName());
            }
        } else if (!appliesExcept(tool, formula, context, state, TLCState.Empty, EvalControl.Init)) {
            tlc_Tool_getInitStatesAppl(tool, formula, rest, context, state, found, cost);
        } else if (holds(tool.eval(formula, context, state, TLCState.Empty, EvalControl.Init, cost))) {
            tlc_Tool_getInitStates(tool, rest, state, found, cost);
        }
    }

    public static TLCState Tool_getNextStatesApplImpl(
            Tool tool, Action action, OpApplNode formula, Object rest, Context context,
            TLCState before, TLCState after, INextStateFunctor found, CostModel cost) {
        SymbolNode variable = is(formula, ToolGlobals.OP_subseteq) ? tool.getPrimedVar(formula.getArgs()[0], context, false) : null;
        if (isOpen(variable, after)) {
            ValueEnumeration subsets = subsets(tool.eval(formula.getArgs()[1], context, before, after, EvalControl.Clear, cost));
            for (Value subset = subsets.nextElement(); subset != null; subset = subsets.nextElement()) {
                after = tlc_Tool_getNextStates(tool, action, rest, before, after.bind(variable.getName(), subset), found, cost);
                after.unbind(variable.getName());
            }
            return after;
        }
        if (!appliesExcept(tool, formula, context, before, after, EvalControl.Clear)) {
            return tlc_Tool_getNextStatesApplImpl(tool, action, formula, rest, context, before, after, found, cost);
        }
        boolean holds = holds(tool.eval(formula, context, before, after, EvalControl.Clear, cost));
        return holds ? tlc_Tool_getNextStates(tool, action, rest, before, after, found, cost) : after;
    }

    /** A state that the action can step to, or null. */
    public static TLCState Tool_enabledApplImpl(
            Tool tool, OpApplNode formula, Object rest, Context context, TLCState before, TLCState after, CostModel cost) {
        SymbolNode variable = is(formula, ToolGlobals.OP_subseteq) ? tool.getPrimedVar(formula.getArgs()[0], context, true) : null;
        if (isOpen(variable, after)) {
            ValueEnumeration subsets = subsets(tool.eval(formula.getArgs()[1], context, before, after, EvalControl.Enabled, cost));
            TLCState target = null;
            for (Value subset; target == null && (subset = subsets.nextElement()) != null; ) {
                target = tlc_Tool_enabled(tool, rest, before, after.bind(variable, subset), cost);
            }
            return target;
        }
        if (!appliesExcept(tool, formula, context, before, after, EvalControl.Enabled)) {
            return tlc_Tool_enabledApplImpl(tool, formula, rest, context, before, after, cost);
        }
        boolean holds = holds(tool.eval(formula, context, before, after, EvalControl.Enabled, cost));
        return holds ? tlc_Tool_enabled(tool, rest, before, after, cost) : null;
    }

    /** Bug 702: older TLC fails on UNCHANGED of a name that stands for a constant. */
    public static TLCState Tool_processUnchangedImpl0Arity(
            Tool tool, Action action, SemanticNode operand, Object rest, Context context,
            TLCState before, TLCState after, INextStateFunctor found, CostModel cost, SymbolNode symbol, UniqueString name) {
        Object meaning = tool.lookup(symbol, context, false);
        if (meaning instanceof Value && !(meaning instanceof LazyValue || meaning instanceof OpValue)) {
            return tlc_Tool_getNextStates(tool, action, rest, before, after, found, cost);
        }
        return tlc_Tool_processUnchangedImpl0Arity(tool, action, operand, rest, context, before, after, found, cost, symbol, name);
    }

    private static boolean is(OpApplNode formula, UniqueString operator) {
        return formula.getOperator().getName() == operator;
    }

    private static boolean isOpen(SymbolNode variable, TLCState state) {
        return variable != null && state.lookup(variable.getName()) == null;
    }

    private static ValueEnumeration subsets(Value set) {
        return new SubsetValue(Sets.listed(set)).elements();
    }

    private static boolean appliesExcept(Tool tool, OpApplNode formula, Context context, TLCState before, TLCState after, int control) {
        if (!is(formula, ASTConstants.OP_fa)) {
            return false;
        }
        Value function = tool.eval(formula.getArgs()[0], context, before, after, EvalControl.setKeepLazy(control), CostModel.DO_NOT_RECORD);
        return function instanceof FcnLambdaValue && ((FcnLambdaValue) function).excepts != null;
    }

    private static boolean holds(Value value) {
        return value.equals(BoolValue.ValTrue); // This fails on what is no Boolean.
    }

    private static native void tlc_Tool_getInitStatesAppl(
            Tool tool, OpApplNode formula, Object rest, Context context, TLCState state, IStateFunctor found, CostModel cost);
    private static native void tlc_Tool_getInitStates(Tool tool, Object rest, TLCState state, IStateFunctor found, CostModel cost);
    private static native TLCState tlc_Tool_getNextStatesApplImpl(
            Tool tool, Action action, OpApplNode formula, Object rest, Context context,
            TLCState before, TLCState after, INextStateFunctor found, CostModel cost);
    private static native TLCState tlc_Tool_getNextStates(
            Tool tool, Action action, Object rest, TLCState before, TLCState after, INextStateFunctor found, CostModel cost);
    private static native TLCState tlc_Tool_enabledApplImpl(
            Tool tool, OpApplNode formula, Object rest, Context context, TLCState before, TLCState after, CostModel cost);
    private static native TLCState tlc_Tool_enabled(Tool tool, Object rest, TLCState before, TLCState after, CostModel cost);
    private static native TLCState tlc_Tool_processUnchangedImpl0Arity(
            Tool tool, Action action, SemanticNode operand, Object rest, Context context,
            TLCState before, TLCState after, INextStateFunctor found, CostModel cost, SymbolNode symbol, UniqueString name);
}
