package tlaconform;

import java.lang.reflect.*;
import java.util.*;
import java.util.function.Supplier;
import tlc2.value.impl.*;
import util.InternTable;
import util.UniqueString;

/**
 * Notes the values that pass the coverage points of an instrumented spec, in one evaluation.
 * operators/points.py places the points, and operators/instrumented.py reads the notes.
 */
public final class Points {
    // The same slots as in points.py. Those from 1 to OPERANDS hold a point's operands.
    private static final int SLOTS = 8, OUTCOME = 0, OPERANDS = 4, LOOP = 5, END = 6, RECURSION = 7;
    /** No point has this place. Its value is the last string that TLC is to remember. */
    private static final int LAST_STRING = Integer.MAX_VALUE;
    /** This keeps a generated case from recursing deeper than Python code can. */
    private static final int STEPS_OF_A_RECURSIVE_CALL = 150;
    private static final int UNFINISHED = -1, OTHER_VALUE = 2;
    private static final int UNDEFINED = -1, TOO_COSTLY = -2;
    private static final int VISITS_OF_A_KIND = 4, LARGEST_LISTED_FORMULA = 128, LARGEST_RESULT = 2000;
    private static Points current;

    private final Values values;
    private final boolean wantsOperands;
    private final int forced;
    private final int mostSteps;
    private long steps;
    private final List<Visit> open = new ArrayList<>(), finished = new ArrayList<>();

    /** One evaluation of the expression at a point. */
    private static final class Visit {
        final int point;
        final Value[] operands = new Value[OPERANDS];
        int outcome = UNFINISHED;

        Visit(int point) {
            this.point = point;
        }
    }

    /** `forced` is twice a point's number, plus 1 if it is to be TRUE; or else it is negative. */
    Points(Values values, boolean wantsOperands, int mostSteps, int forced) {
        this.values = values;
        this.wantsOperands = wantsOperands;
        this.mostSteps = mostSteps;
        this.forced = forced;
    }

    /** Takes note of a value, and gives the one that TLC is to go on with. */
    public static Value pass(int place, Value value) {
        if (place == LAST_STRING) {
            forgetStringsAfter(((StringValue) value).val);
            return value;
        }
        return current == null ? value : current.note(place / SLOTS, place % SLOTS, value);
    }

    /** TLC goes through a set of strings in the order in which it first met them. */
    private static void forgetStringsAfter(UniqueString last) {
        InternTable strings = UniqueString.internTbl;
        Collection<UniqueString> known = strings.toMap().values();
        try {
            Method put = InternTable.class.getDeclaredMethod("put", UniqueString.class);
            Field count = InternTable.class.getDeclaredField("count");
            put.setAccessible(true);
            count.setAccessible(true);
            Arrays.fill((Object[]) field(strings, "table"), null);
            count.setInt(strings, 0);
            for (UniqueString each : known) {
                if (each.getTok() <= last.getTok()) {
                    put.invoke(strings, each);
                }
            }
        } catch (ReflectiveOperationException error) {
            throw new LinkageError(error.toString());
        }
    }

    /** The number of the result, the steps taken, and the latest few visits with each outcome at each point. */
    String observe(Supplier<Value> evaluation) {
        int number;
        current = this;
        try {
            Value result = evaluation.get();
            number = wantsOperands && sizeOf(result) > LARGEST_RESULT ? TOO_COSTLY : values.number(result);
        } catch (RuntimeException | StackOverflowError error) {
            number = steps > mostSteps ? TOO_COSTLY : UNDEFINED;
        } finally {
            current = null;
        }
        LinkedList<String> notes = new LinkedList<>();
        Map<Integer, Integer> counts = new HashMap<>();
        finished.addAll(open);
        for (int at = finished.size() - 1; at >= 0 && number != TOO_COSTLY; at--) {
            Visit visit = finished.get(at);
            if (counts.merge(4 * visit.point + visit.outcome, 1, Integer::sum) <= (wantsOperands ? VISITS_OF_A_KIND : 1)) {
                notes.addFirst(described(visit));
            }
        }
        return "[" + number + "," + Math.min(steps, mostSteps) + "," + notes + "]";
    }

    private Value note(int point, int slot, Value value) {
        steps += slot == LOOP ? sizeOf(value) : slot == RECURSION ? STEPS_OF_A_RECURSIVE_CALL : 1;
        if (steps > mostSteps) {
            throw new IllegalStateException("the evaluation takes too many steps");
        }
        if (slot == LOOP || slot == RECURSION) {
            return value;
        }
        int at = open.size() - 1;
        while (at >= 0 && open.get(at).point != point) {
            at--;
        }
        if (slot != OUTCOME && slot != END) {
            if (at < 0 || open.get(at).operands[slot - 1] != null) {
                open.add(new Visit(point));
                at = open.size() - 1;
            }
            open.get(at).operands[slot - 1] = value;
            return value;
        }
        Visit visit = at < 0 ? new Visit(point) : open.remove(at);
        if (slot == OUTCOME) {
            visit.outcome = value instanceof BoolValue ? (((BoolValue) value).val ? 1 : 0) : OTHER_VALUE;
            finished.add(visit);
        }
        if (forced < 0 || forced / 2 != point) {
            return value;
        }
        return forced % 2 > 0 ? BoolValue.ValTrue : BoolValue.ValFalse;
    }

    private String described(Visit visit) {
        StringBuilder json = new StringBuilder("[").append(visit.point).append(',').append(visit.outcome);
        for (int at = 0; wantsOperands && at < OPERANDS; at++) {
            String operand = "null";
            try {
                operand = visit.operands[at] == null ? operand : described(visit.operands[at]);
            } catch (RuntimeException | ReflectiveOperationException | StackOverflowError error) {
                // TLC had no need to work out this value, and it has none.
            }
            // As a string, a formula lets Python use the visit as a key.
            json.append(',').append(operand.startsWith("[") ? Values.quoted(operand) : operand);
        }
        return json.append(']').toString();
    }

    /** The number of a value. A large set is its operator and its operands, as in ["SUBSET", 7]. */
    private String described(Value value) throws ReflectiveOperationException {
        if (value instanceof UserValue) {
            boolean isOfSequences = value.toString().startsWith("Seq(");
            return isOfSequences ? formula("Seq", field(field(value, "userObj"), "range")) : formula(value.toString());
        }
        if (value instanceof SetEnumValue || sizeOf(value) <= LARGEST_LISTED_FORMULA) {
            return String.valueOf(values.number(value));
        }
        switch (value.getClass().getSimpleName()) {
            case "IntervalValue":
                return formula("..", IntValue.gen(((IntervalValue) value).low), IntValue.gen(((IntervalValue) value).high));
            case "SubsetValue":
                return formula("SUBSET", field(value, "set"));
            case "SetOfFcnsValue":
                return formula("->", field(value, "domain"), field(value, "range"));
            case "SetOfTuplesValue":
                return formula("\\X", (Object[]) field(value, "sets"));
            case "SetOfRcdsValue":
                List<Object> parts = new ArrayList<>();
                for (int at = 0; at < ((SetOfRcdsValue) value).names.length; at++) {
                    parts.add(new StringValue(((SetOfRcdsValue) value).names[at]));
                    parts.add(((Object[]) field(value, "values"))[at]);
                }
                return formula(":", parts.toArray());
            case "SetCupValue":
                return formula("\\cup", field(value, "set1"), field(value, "set2"));
            case "SetDiffValue":
            case "SetCapValue":
                return described((Value) field(value, "set1"));
            case "SetPredValue":
                return described((Value) field(value, "inVal"));
            default:
                return formula("");
        }
    }

    private String formula(String operator, Object... operands) throws ReflectiveOperationException {
        StringBuilder json = new StringBuilder("[").append(Values.quoted(operator));
        for (Object each : operands) {
            json.append(',').append(described((Value) each));
        }
        return json.append(']').toString();
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }

    /** How many elements a set has; 1 for any other value. */
    private static int sizeOf(Value value) {
        try {
            return value instanceof Enumerable ? value.size() : 1;
        } catch (RuntimeException error) {
            return LARGEST_RESULT + 1; // It is infinite, or too large to count.
        }
    }
}
