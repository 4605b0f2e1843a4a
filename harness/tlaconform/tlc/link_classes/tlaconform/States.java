package tlaconform;

import java.lang.reflect.Field;
import java.util.*;
import java.util.function.IntPredicate;
import tla2sany.semantic.OpDeclNode;
import tlc2.output.EC;
import tlc2.tool.*;
import tlc2.tool.impl.Tool;
import tlc2.util.IdThread;
import tlc2.value.impl.IntValue;
import tlc2.value.impl.Value;
import util.Assert;
import util.UniqueString;

/**
 * Numbers the states that TLC finds, and judges each as TLC's model checker does.
 *
 * A state is admitted if it is within the constraints and its view is new. The invariants must
 * hold in each admitted state, and in those just outside the constraints, but no further out.
 */
final class States {
    /** The numbers of the variables' values, for each state that Python has yet to learn of. */
    final StringBuilder newStates = new StringBuilder();
    /** The admitted states, in the order of a breadth-first search. */
    final List<Integer> admitted = new ArrayList<>();
    /** The state whose steps are being found, and the one that is being judged, for errors. */
    int source = -1;
    TLCState suspect;

    /** By the name of an invariant, the positions of all the variables that it depends on. */
    final Map<String, int[]> reads = new HashMap<>();

    private final Values values;
    private final UniqueString[] variables;
    private final UniqueString ownVariable;
    private final Field level = TLCState.class.getDeclaredField("level");
    private final Map<Key, State> byValues = new HashMap<>();
    private final List<State> byNumber = new ArrayList<>();
    private final Set<Long> views = new HashSet<>();
    private final BitSet validValues = new BitSet();
    /** The first state that is found stands for all that differ from it only in these variables. */
    private final BitSet ignored = new BitSet();

    private static final class State {
        int number, level;
        /** The variables' values, each in the form in which TLC first found it for this state. */
        Value[] objects;
        int[] values;
        State parent;
        boolean isAdmitted;
        /** It has been found, but only outside the constraints. */
        boolean isOutside;
    }

    /** The first variable is the wrapper's own, which is always 0. */
    States(Values values, List<String> names) throws NoSuchFieldException {
        this.values = values;
        ownVariable = UniqueString.uniqueStringOf(names.get(0));
        variables = new UniqueString[names.size() - 1];
        for (int at = 0; at < variables.length; at++) {
            variables[at] = UniqueString.uniqueStringOf(names.get(at + 1));
        }
        level.setAccessible(true);
    }

    /** The initial states, but no more than the limit. */
    Set<Integer> initial(final Tool tool, final int limit) {
        final Set<Integer> found = new LinkedHashSet<>();
        IdThread.setCurrentState(atLevel(TLCState.Empty.createEmpty(), 0));
        try {
            tool.getInitStates(new IStateFunctor() {
                @Override
                public Object addElement(TLCState state) {
                    found.add(judge(tool, null, null, completed(state)));
                    if (found.size() >= limit) {
                        throw new Enough();
                    }
                    return this;
                }
            });
        } catch (Enough enough) {
            // Python sees that the limit is reached.
        }
        return found;
    }

    private static final class Enough extends RuntimeException {}

    States ignoring(int[] positions) {
        Arrays.stream(positions).forEach(ignored::set);
        return this;
    }

    /** Takes over some states of an earlier numbering, without the ways that led to them. */
    States withStatesOf(States earlier, Tool tool, PrimitiveIterator.OfInt numbers) {
        reads.putAll(earlier.reads);
        while (numbers.hasNext()) {
            find(tool, null, toTlc(earlier.byNumber.get(numbers.nextInt())));
        }
        return this;
    }

    /**
     * Appends [state, labels, targets, offers]: the state's edges, and the calls it offers. The
     * offers are null if they are those of the previous steps in the same answer.
     */
    Steps appendSteps(Tool tool, int number, IntPredicate wanted, Steps previous, StringBuilder json) {
        State from = byNumber.get(source = number);
        TLCState before = toTlc(from);
        IdThread.setCurrentState(before);
        Steps steps = new Steps(values, wanted, previous);
        tool.getNextStates(steps, before);
        for (TLCState after : steps.targets) {
            steps.targetNumbers.add(judge(tool, from, before, after));
        }
        Link.appendList(json.append('[').append(number).append(','), steps.labels);
        Link.appendList(json.append(','), steps.targetNumbers);
        if (previous != null && previous.offers.equals(steps.offers)) {
            json.append(",null]");
        } else {
            Link.appendList(json.append(','), steps.offers).append(']');
        }
        return steps;
    }

    int[] valuesOf(int number) {
        return byNumber.get(number).values;
    }

    /** A state with values that Python sends, which need not be reachable. */
    TLCState read(PrimitiveIterator.OfInt words) {
        TLCState state = TLCState.Empty.createEmpty();
        for (int at = 0, count = words.nextInt(); at < count; at++) {
            state.bind(variables[at], values.read(words));
        }
        return state;
    }

    /** The same for some of the variables: a list of their positions, and a list of their values. */
    TLCState readSome(PrimitiveIterator.OfInt words) {
        int[] positions = new int[words.nextInt()];
        for (int at = 0; at < positions.length; at++) {
            positions[at] = ((IntValue) values.read(words)).val;
        }
        TLCState state = TLCState.Empty.createEmpty();
        for (int at = 0, count = words.nextInt(); at < count; at++) {
            state.bind(variables[positions[at]], values.read(words));
        }
        return state;
    }

    /** The states on the way to the latest failure, as TLC prints them. */
    List<String> behaviour() {
        LinkedList<String> texts = new LinkedList<>();
        for (State each = source < 0 ? null : byNumber.get(source); each != null; each = each.parent) {
            texts.addFirst(Values.quoted(toTlc(each).toString()));
        }
        try {
            if (suspect != null) {
                texts.add(Values.quoted(suspect.toString()));
            }
        } catch (RuntimeException error) {
            // It has a value that cannot be printed, which the failure itself is about.
        }
        return texts;
    }

    private int judge(Tool tool, State from, TLCState before, TLCState after) {
        suspect = atLevel(after, from == null ? 1 : from.level + 1);
        State state = find(tool, from, after);
        boolean isInside = tool.isInModel(after) && (from == null || tool.isInActions(before, after));
        Long view = isInside && tool.getViewSpec() != null ? after.fingerPrint() : null;
        if (!isInside || !(state.isAdmitted || views.contains(view))) {
            if (from == null || !from.isOutside) {
                checkInvariants(tool, after, state, from);
            }
            if (isInside) {
                admit(state, from, view);
            }
            state.isOutside = !state.isAdmitted;
        }
        suspect = null;
        return state.number;
    }

    private State find(Tool tool, State from, TLCState after) {
        int[] numbers = new int[variables.length];
        Value[] objects = new Value[variables.length];
        for (int at = ignored.nextClearBit(0); at < numbers.length; at = ignored.nextClearBit(at + 1)) {
            fill(tool, from, after, at, numbers, objects);
        }
        Key key = new Key(ignored.isEmpty() ? numbers : numbers.clone());
        State state = byValues.get(key);
        if (state == null) {
            for (int at = ignored.nextSetBit(0); at >= 0; at = ignored.nextSetBit(at + 1)) {
                fill(tool, from, after, at, numbers, objects);
            }
            state = new State();
            state.number = byNumber.size();
            state.values = numbers;
            state.objects = objects;
            for (int at = 0; at < objects.length; at++) {
                if (objects[at] != values.get(numbers[at]) && (from == null || objects[at] != from.objects[at])) {
                    objects[at].fingerPrint(0); // This orders its parts, as in TLC's own search.
                }
            }
            state.parent = from;
            state.level = after.getLevel();
            byValues.put(key, state);
            byNumber.add(state);
            for (int number : numbers) {
                newStates.append(newStates.length() > 0 ? "," : "").append(number);
            }
        }
        return state;
    }

    /** Puts the value of one variable among the objects, and its number among the numbers. */
    private void fill(Tool tool, State from, TLCState after, int at, int[] numbers, Value[] objects) {
        objects[at] = (Value) after.lookup(variables[at]);
        if (from != null && objects[at] == from.objects[at]) {
            numbers[at] = from.values[at];
            return;
        }
        int otherForms = values.otherForms;
        numbers[at] = validNumber(tool, objects[at]);
        if (values.otherForms == otherForms) {
            objects[at] = values.get(numbers[at]);
        }
    }

    /** TLC refuses a value in a state, such as an infinite set, as it takes its fingerprint. */
    private int validNumber(Tool tool, Value value) {
        if (Link.isTracing(tool)) {
            value.fingerPrint(0);
        }
        int number = values.number(value);
        if (!validValues.get(number)) {
            values.get(number).fingerPrint(0);
            validValues.set(number);
        }
        return number;
    }

    private void admit(State state, State from, Long view) {
        state.isAdmitted = true;
        state.parent = from;
        state.level = from == null ? 1 : from.level + 1;
        admitted.add(state.number);
        if (view != null) {
            views.add(view);
        }
    }

    /** An invariant that holds before a step holds after it, if its variables are the same. */
    private void checkInvariants(Tool tool, TLCState state, State numbered, State from) {
        Action[] invariants = tool.getInvariants();
        for (int at = 0; at < invariants.length; at++) {
            String name = tool.getInvNames()[at];
            if (from != null && from.isAdmitted && areAlike(reads.get(name), from, numbered)) {
                continue;
            }
            boolean holds;
            try {
                holds = tool.isValid(invariants[at], state);
            } catch (RuntimeException error) {
                throw new Link.Failure(error, EC.TLC_INVARIANT_EVALUATION_FAILED, name, Link.textOf(error));
            }
            if (!holds) {
                throw new Link.Failure(null, EC.TLC_INVARIANT_VIOLATED_BEHAVIOR, name);
            }
        }
    }

    private static boolean areAlike(int[] positions, State one, State other) {
        for (int at = 0; positions != null && at < positions.length; at++) {
            if (one.values[positions[at]] != other.values[positions[at]]) {
                return false;
            }
        }
        return positions != null;
    }

    /** A copy of a state that TLC has built, which must have a value for each variable. */
    static TLCState completed(TLCState state) {
        if (!state.allAssigned()) {
            OpDeclNode variable = state.getUnassigned().iterator().next();
            Assert.fail("the identifier " + variable.getName() + " is either undefined or not an operator");
        }
        return state.copy();
    }

    private TLCState toTlc(State state) {
        TLCState result = TLCState.Empty.createEmpty().bind(ownVariable, IntValue.gen(0));
        for (int at = 0; at < variables.length; at++) {
            result.bind(variables[at], state.objects[at]);
        }
        return atLevel(result, state.level);
    }

    /** The level is what TLCGet("level") gives. No public method sets it in every version. */
    private TLCState atLevel(TLCState state, int number) {
        try {
            level.setInt(state, number);
        } catch (IllegalAccessException error) {
            throw new IllegalAccessError(error.getMessage());
        }
        return state;
    }
}
