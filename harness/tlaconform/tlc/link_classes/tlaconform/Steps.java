package tlaconform;

import java.util.*;
import tlc2.tool.*;
import tlc2.value.impl.Value;

/**
 * Collects what TLC finds from one state: its successors, and the calls that Next offers there.
 *
 * A call is known by its label, a tuple that the rewritten Next builds. Before TLC tries a branch,
 * the branch offers its label. When it succeeds, it leaves its label in a register.
 */
public final class Steps implements INextStateFunctor {
    /** The same as in actions/picks.py. */
    private static final int CALL_REGISTER = 900;
    private static final List<Value> registers = new ArrayList<>();
    private static Steps current;

    final List<TLCState> targets = new ArrayList<>();
    final List<Integer> labels = new ArrayList<>();
    final Set<Integer> offers = new LinkedHashSet<>();
    private final Values values;
    private final Set<Integer> wanted;

    /** TLC tries only the offers with the wanted labels, or all if that is null. */
    Steps(Values values, Set<Integer> wanted) {
        this.values = values;
        this.wanted = wanted;
        current = this;
    }

    public static void setRegister(int index, Value value) {
        while (registers.size() <= index) {
            registers.add(null);
        }
        registers.set(index, value);
    }

    public static Value register(int index) {
        return registers.get(index);
    }

    public static boolean offer(Value label) {
        Integer number = current.values.number(label);
        current.offers.add(number);
        return current.wanted == null || current.wanted.contains(number);
    }

    @Override
    public Object addElement(TLCState source, Action action, TLCState target) {
        labels.add(values.number(register(CALL_REGISTER)));
        targets.add(States.completed(target));
        return this;
    }

    @Override
    public Object addElement(TLCState state) {
        throw new UnsupportedOperationException("a step has a source");
    }
}
