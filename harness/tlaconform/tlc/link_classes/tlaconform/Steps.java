package tlaconform;

import java.util.*;
import java.util.function.IntPredicate;
import tlc2.tool.*;
import tlc2.value.impl.TupleValue;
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
    final List<Integer> targetNumbers = new ArrayList<>();
    final List<Integer> labels = new ArrayList<>();
    final List<Integer> offers = new ArrayList<>();
    /** Those of the offers that are wanted, unless all are. */
    final List<Integer> tried = new ArrayList<>();
    private final List<Value> offered = new ArrayList<>();
    private final Values values;
    private final IntPredicate wanted;
    private Steps previous;

    /**
     * TLC tries only the offers with the wanted labels, or all if that is null. Most states offer
     * what the previous one did, which saves numbering their labels. That may be null too.
     */
    Steps(Values values, IntPredicate wanted, Steps previous) {
        this.values = values;
        this.wanted = wanted;
        this.previous = previous;
        if (previous != null) {
            previous.previous = null;
        }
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
        Integer number = current.numberOf(label, current.previous, current.offers.size());
        current.offers.add(number);
        current.offered.add(label);
        return current.wanted == null || (current.wanted.test(number) && current.tried.add(number));
    }

    /** The number of a label, which may well be made of the very parts of the offer at a position. */
    private Integer numberOf(Value label, Steps steps, int at) {
        if (steps == null || at < 0 || at >= steps.offered.size()) {
            return values.number(label);
        }
        Value[] parts = ((TupleValue) label).elems, known = ((TupleValue) steps.offered.get(at)).elems;
        boolean isSame = parts.length == known.length;
        for (int index = 0; isSame && index < parts.length; index++) {
            isSame = parts[index] == known[index];
        }
        return isSame ? steps.offers.get(at) : (Integer) values.number(label);
    }

    @Override
    public Object addElement(TLCState source, Action action, TLCState target) {
        labels.add(numberOf(register(CALL_REGISTER), this, offers.size() - 1));
        targets.add(States.completed(target));
        return this;
    }

    @Override
    public Object addElement(TLCState state) {
        throw new UnsupportedOperationException("a step has a source");
    }
}
