package tlaconform;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.BooleanSupplier;
import java.util.function.IntPredicate;
import tla2sany.semantic.*;
import tlc2.TLCGlobals;
import tlc2.output.EC;
import tlc2.output.MP;
import tlc2.tool.*;
import tlc2.tool.coverage.CostModel;
import tlc2.tool.impl.*;
import tlc2.util.Context;
import tlc2.util.FP64;
import tlc2.util.IdThread;
import tlc2.value.RandomEnumerableValues;
import tlc2.value.impl.FcnLambdaValue;
import tlc2.value.impl.Value;
import util.Assert;
import util.UniqueString;

/**
 * Lets Python ask TLC about one spec. tlc/link.py describes the questions and the answers.
 *
 * A question is a line on standard input. Its answer is a line on standard output, with a marker
 * and then JSON. A failure is printed before the answer as TLC itself would print it.
 */
public final class Link extends IdThread implements BooleanSupplier {
    private static final long SEARCH_NANOSECONDS = 100_000_000, BYTES_WORTH_COLLECTING = 80_000_000;

    private final String marker;
    private final BufferedReader input;
    private List<String> variables;
    private Values values = new Values();
    private Sketches sketches = new Sketches(values);
    private final Witnesses witnesses = new Witnesses();
    private Tool spec;
    private States states;
    private Parts parts;
    private int explored, reportedAsAdmitted, stringsAfterLoad;

    /** A fault of the spec that TLC has a numbered message for. */
    static final class Failure extends RuntimeException {
        final int code;
        final String[] parameters;

        Failure(Throwable cause, int code, String... parameters) {
            super(cause);
            this.code = code;
            this.parameters = parameters;
        }
    }

    public Link(String marker, BufferedReader input) {
        super(0); // TLC keeps the registers of TLCSet in a thread of this class.
        this.marker = marker;
        this.input = input;
    }

    @Override
    public void run() {
        try {
            send("");
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                if (line.equals("rest")) {
                    send("");
                    return;
                }
                send(answerOrFailure(line.split(" ")));
            }
        } catch (Throwable error) {
            error.printStackTrace();
        }
        Runtime.getRuntime().halt(1);
    }

    /**
     * Gets these classes ready for a variant of the spec, which has its words in the same order.
     * That is not possible if the spec has built new strings, since TLC would keep their order.
     */
    @Override
    public boolean getAsBoolean() {
        Collection<UniqueString> strings = UniqueString.internTbl.toMap().values();
        if (states == null || strings.size() != stringsAfterLoad) {
            return false;
        }
        for (UniqueString each : strings) {
            each.setLoc(-1); // It names no variable and no definition any more.
        }
        return true;
    }

    private String answerOrFailure(String[] question) {
        if (states != null) {
            states.source = -1;
            states.suspect = null;
        }
        try {
            return answer(spec, question);
        } catch (Throwable error) {
            if (isUnfit(error)) {
                return "\"unfit\":" + Values.quoted(error.toString()) + ",";
            }
            List<String> behaviour = states == null ? new ArrayList<String>() : states.behaviour();
            printError(error);
            if (states != null && !(error instanceof Failure && error.getCause() == null)) {
                printPositions(question);
            }
            return appendList(new StringBuilder("\"failure\":"), behaviour) + ",";
        }
    }

    private String answer(Tool tool, String[] question) throws Throwable {
        if (question[0].equals("load")) {
            variables = Arrays.asList(question).subList(3, question.length);
            load(question[1], Long.parseLong(question[2]));
            return "";
        }
        boolean hasName = question[0].startsWith("evaluate") || question[0].equals("body") || question[0].equals("observe") || question[0].equals("reads");
        PrimitiveIterator.OfInt words = numbers(question, hasName ? 2 : 1);
        StringBuilder json = new StringBuilder("\"answer\":");
        witnesses.focus(values, question[0].equals("steps") ? words : null);
        switch (question[0]) {
            case "witnesses":
                witnesses.show(values, words);
                return "";
            case "reads":
                states.reads.put(question[1], list(words));
                return "";
            case "initial":
                return appendList(json, states.initial(tool, words.nextInt())) + ",";
            case "search":
                return search(tool, words.nextInt(), json.append('[')) + "],";
            case "steps":
                states.appendSteps(tool, words.nextInt(), wantedLabels(words), null, json);
                return json + ",";
            case "follow":
                return follow(tool, words, json.append('[')) + "],";
            case "forget":
                forget(tool, words);
                return "";
            case "observe":
                return json.append(observe(tool, definition(question[1]), words)) + ",";
            case "body":
                parts = parts == null ? new Parts(spec, values) : parts;
                return json + parts.body(definition(question[1]), words) + ",";
            case "operands":
                return json + parts.operands(words) + ",";
            case "opened":
                return json + parts.opened(words.nextInt()) + ",";
            case "value":
                return json.append(parts.value(words.nextInt(), states.readSome(words), states.readSome(words))) + ",";
            default:
                return appendList(json, evaluate(tool, question[1], words, question[0].endsWith("!"))) + ",";
        }
    }

    private void load(String module, long seed) throws Throwable {
        TLCGlobals.tool = true;
        Witnesses.current = null;
        FP64.Init(0);
        RandomEnumerableValues.setSeed(seed);
        spec = new Loader(module).load();
        ExprNode[] assumptions = spec.getAssumptions();
        Set<ExprNode> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        for (int at = 0; at < assumptions.length; at++) {
            if (!seen.add(assumptions[at])) {
                continue; // TLC lists it again for the wrapper, which extends the spec too.
            }
            String place = assumptions[at].toString();
            boolean holds;
            try {
                holds = spec.getAssumptionIsAxiom()[at] || spec.isValid(assumptions[at]);
            } catch (RuntimeException error) {
                throw new Failure(null, EC.TLC_ASSUMPTION_EVALUATION_ERROR, place, textOf(error));
            }
            if (!holds) {
                throw new Failure(null, EC.TLC_ASSUMPTION_FALSE, place);
            }
        }
        states = new States(values, variables);
        stringsAfterLoad = UniqueString.internTbl.toMap().size();
    }

    /** Goes on breadth first for a moment, until at most so many states are explored in all. */
    private StringBuilder search(Tool tool, int limit, StringBuilder json) {
        long end = System.nanoTime() + SEARCH_NANOSECONDS;
        for (Steps last = null; explored < Math.min(limit, states.admitted.size()); explored++) {
            if (last != null && System.nanoTime() > end) {
                break;
            }
            json.append(last == null ? "" : ",");
            last = states.appendSteps(tool, states.admitted.get(explored), null, last, json);
        }
        return json;
    }

    /**
     * Tries the calls that fit each guess in turn. One without a state of its own goes on from the
     * first state that fits the guess before it.
     */
    private StringBuilder follow(Tool tool, PrimitiveIterator.OfInt words, StringBuilder json) {
        Steps last = null;
        for (int number = 0, onward = -1; words.hasNext(); number++) {
            int state = words.nextInt();
            witnesses.focus(values, words);
            Guess guess = new Guess(values, sketches, words);
            state = state < 0 ? onward : state;
            onward = -1;
            if (state < 0) {
                continue;
            }
            StringBuilder row = new StringBuilder(last == null ? "[" : ",[").append(number).append(',');
            try {
                last = states.appendSteps(tool, state, guess::fitsLabel, last, row);
            } catch (RuntimeException | StackOverflowError error) {
                break; // Python may never need this step. If it does, it asks, and gets the failure.
            }
            json.append(appendList(row.append(','), last.tried)).append(']');
            for (int target : last.targetNumbers) {
                onward = onward < 0 && guess.fitsState(states.valuesOf(target)) ? target : onward;
            }
        }
        return json;
    }

    private static IntPredicate wantedLabels(PrimitiveIterator.OfInt words) {
        boolean areAllWanted = words.nextInt() > 0;
        Set<Integer> labels = new HashSet<>();
        while (words.hasNext()) {
            labels.add(words.nextInt());
        }
        return areAllWanted ? null : labels::contains;
    }

    /** Reads a list of numbers, which its length precedes. */
    static int[] list(PrimitiveIterator.OfInt words) {
        int[] numbers = new int[words.nextInt()];
        for (int at = 0; at < numbers.length; at++) {
            numbers[at] = words.nextInt();
        }
        return numbers;
    }

    /**
     * Starts the numbers of values and states afresh, with the given states as the first. Before
     * those come the positions of the variables that are to tell no states apart.
     */
    private void forget(Tool tool, PrimitiveIterator.OfInt kept) throws NoSuchFieldException {
        values = new Values();
        sketches = new Sketches(values);
        states = new States(values, variables).ignoring(list(kept)).withStatesOf(states, tool, kept);
        parts = null;
        explored = reportedAsAdmitted = 0;
        if (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory() > BYTES_WORTH_COLLECTING) {
            System.gc(); // Java would rather take more memory than collect what has lived this long.
        }
    }

    /** The number of a definition's value for each list of arguments; -1 where it has none. */
    private List<Integer> evaluate(Tool tool, String name, PrimitiveIterator.OfInt words, boolean mustSucceed) {
        OpDefNode definition = definition(name);
        TLCState before = states.read(words), after = states.read(words);
        IdThread.setCurrentState(before);
        List<Integer> results = new ArrayList<>();
        while (words.hasNext()) {
            Context context = arguments(definition, words);
            try {
                Value result = tool.eval(definition.getBody(), context, before, after, EvalControl.Clear, CostModel.DO_NOT_RECORD);
                if (mustSucceed && result instanceof FcnLambdaValue) {
                    result = result.toFcnRcd();
                }
                results.add(values.number(result));
            } catch (RuntimeException | StackOverflowError error) {
                if (mustSucceed) {
                    throw error;
                }
                results.add(-1);
            }
        }
        return results;
    }

    /** The same with the notes of `Points`. Each list of arguments has a forced point and a state. */
    private List<String> observe(Tool tool, OpDefNode definition, PrimitiveIterator.OfInt words) {
        boolean wantsOperands = words.nextInt() > 0;
        int mostSteps = words.nextInt();
        List<String> runs = new ArrayList<>();
        for (int forced : list(words)) {
            TLCState state = states.read(words);
            IdThread.setCurrentState(state);
            Context context = arguments(definition, words);
            runs.add(new Points(values, wantsOperands, mostSteps, forced).observe(
                () -> tool.eval(definition.getBody(), context, state, TLCState.Empty, EvalControl.Clear, CostModel.DO_NOT_RECORD)));
        }
        return runs;
    }

    private Context arguments(OpDefNode definition, PrimitiveIterator.OfInt words) {
        Context context = Context.Empty;
        for (int at = 0, count = words.nextInt(); at < count; at++) {
            context = context.cons(definition.getParams()[at], values.read(words));
        }
        return context;
    }

    private OpDefNode definition(String name) {
        return spec.getSpecProcessor().getRootModule().getOpDef(name);
    }

    private void printError(Throwable error) {
        if (error instanceof Failure) {
            MP.printError(((Failure) error).code, ((Failure) error).parameters);
        } else if (error instanceof StackOverflowError) {
            MP.printError(EC.SYSTEM_STACK_OVERFLOW, error);
        } else if (error instanceof Assert.TLCRuntimeException && states == null) {
            MP.printTLCRuntimeException((Assert.TLCRuntimeException) error);
        } else {
            MP.printError(EC.GENERAL, error);
        }
    }

    /** As TLC does, fail once more with a slower tool that knows which expressions it is in. */
    private void printPositions(String[] question) {
        Tool tracing = new CallStackTool(spec);
        try {
            answer(tracing, question);
        } catch (FingerprintException error) {
            String[] parameters = {error.getTrace(), error.getRootCause().getMessage()};
            MP.printError(EC.TLC_FINGERPRINT_EXCEPTION, parameters);
        } catch (Throwable error) {
            MP.printError(EC.TLC_NESTED_EXPRESSION, tracing.toString());
        }
    }

    static boolean isTracing(Tool tool) {
        return !(tool instanceof FastTool);
    }

    /** Whether this jar lacks something that we use. A library's Java code may fail alike. */
    private static boolean isUnfit(Throwable error) {
        StackTraceElement[] frames = error.getStackTrace();
        boolean isOurs = frames.length > 0 && frames[0].getClassName().startsWith("tlaconform.");
        return error instanceof NoSuchFieldException || (error instanceof LinkageError && isOurs);
    }

    /** Sends an answer, with the values and the states that are new since the last one. */
    private void send(String fields) {
        StringBuilder json = new StringBuilder("\n").append(marker).append('{').append(fields);
        if (states != null) {
            json.append("\"states\":[").append(states.newStates).append("],\"admitted\":");
            appendList(json, states.admitted.subList(reportedAsAdmitted, states.admitted.size())).append(',');
            witnesses.report(json);
            states.newStates.setLength(0);
            reportedAsAdmitted = states.admitted.size();
        }
        appendList(json.append("\"values\":"), values.newRows).append("}\n");
        values.newRows.clear();
        byte[] bytes = json.toString().getBytes(StandardCharsets.US_ASCII);
        System.out.write(bytes, 0, bytes.length);
        System.out.flush();
    }

    static StringBuilder appendList(StringBuilder json, Collection<?> items) {
        String separator = "";
        json.append('[');
        for (Object item : items) {
            if (item instanceof Integer) {
                json.append(separator).append(((Integer) item).intValue());
            } else {
                json.append(separator).append(item);
            }
            separator = ",";
        }
        return json.append(']');
    }

    static String textOf(Throwable error) {
        return error.getMessage() == null ? error.toString() : error.getMessage();
    }

    private static PrimitiveIterator.OfInt numbers(String[] words, int start) {
        int[] numbers = new int[words.length - start];
        for (int at = 0; at < numbers.length; at++) {
            numbers[at] = (int) Long.parseLong(words[start + at]); // A sketch has no sign.
        }
        return Spliterators.iterator(Spliterators.spliterator(numbers, 0));
    }
}
