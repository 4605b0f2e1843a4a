package tlaconform;

import java.util.*;
import tlc2.value.impl.*;
import util.UniqueString;

/**
 * Numbers TLA+ values, so that two have one number exactly if they are equal.
 *
 * Python learns of each value once, as a row in the format of values/table.py. For each number we
 * keep one object, which is built from the objects of its parts. TLC shares the parts of a state
 * with its successors, so most parts of a new value are recognised by their identity.
 */
final class Values {
    private static final int SET = -1, SEQUENCE = -2, FUNCTION = -3;
    private static final int INTEGER = -4, BOOLEAN = -5, STRING = -6, MODEL_VALUE = -7;
    /** A set that is given by a formula stays one if it has more elements than this. */
    private static final int LARGEST_LISTED_FORMULA = 100000;

    private static final int FEWEST_PARTS_TO_AMEND = 64, MOST_AMENDED = 8;

    final List<String> newRows = new ArrayList<>();
    /**
     * Counts the values that came in another form than our object has, as 1..2 for {1, 2}. TLC does
     * not treat all forms alike: it lets a function have any key in an EXCEPT, and a tuple not.
     */
    int otherForms;
    private final List<Value> objects = new ArrayList<>();
    private final List<Object> contents = new ArrayList<>();
    private final Map<Value, Integer> byIdentity = new IdentityHashMap<>();
    private final Map<Object, Integer> byContent = new HashMap<>();
    /** By tag and size, the latest large function. A step mostly changes it at one key. */
    private final Map<String, Integer> lastOfSize = new HashMap<>();

    Value get(int number) {
        return objects.get(number);
    }

    /** The numbers of a value's parts, if it has any. One that `hasKeys` has each before its item. */
    int[] partsOf(int number) {
        int[] key = keyOf(number);
        return Arrays.copyOf(key, key.length - 1);
    }

    boolean hasKeys(int number) {
        int[] key = keyOf(number);
        return key[key.length - 1] == FUNCTION;
    }

    private int[] keyOf(int number) {
        Object content = contents.get(number);
        return content instanceof Key ? ((Key) content).numbers : new int[1];
    }

    int number(Value value) {
        int number = numberByContent(value);
        if (get(number).getClass() != value.getClass() && !(value instanceof FcnLambdaValue)) {
            otherForms++;
        }
        return number;
    }

    private int numberByContent(Value value) {
        if (value instanceof IntValue) {
            Integer content = ((IntValue) value).val;
            Integer known = byContent.get(content);
            return known != null ? known : add(content, value, content.toString());
        }
        if (value instanceof StringValue) {
            String content = ((StringValue) value).val.toString();
            Integer known = byContent.get(content);
            return known != null ? known : add(content, value, quoted(content));
        }
        Integer known = byIdentity.get(value);
        if (known != null) {
            return known;
        }
        if (value instanceof TupleValue) {
            return sequence(numbers(((TupleValue) value).elems));
        }
        if (value instanceof RecordValue) {
            RecordValue record = (RecordValue) value;
            int[] names = new int[record.names.length];
            for (int at = 0; at < names.length; at++) {
                names[at] = number(new StringValue(record.names[at]));
            }
            return function(names, numbers(record.values), true);
        }
        if (value instanceof FcnRcdValue) {
            FcnRcdValue function = (FcnRcdValue) value;
            int[] keys = function.intv == null ? numbers(function.domain) : elements(function.intv);
            return function(keys, numbers(function.values), false);
        }
        if (value instanceof SetEnumValue) {
            return set(numbers(((SetEnumValue) value).elems.toArray()));
        }
        if (value instanceof BoolValue) {
            return atom(value, String.valueOf(((BoolValue) value).val));
        }
        if (value instanceof ModelValue) {
            return atom(value, "[\"m\"," + quoted(value.toString()) + "]");
        }
        return formula(value);
    }

    /** Reads a value of Python's: a number that it has learnt, or a tag and the value's parts. */
    Value read(PrimitiveIterator.OfInt words) {
        int tag = words.nextInt();
        if (tag >= 0) {
            return get(tag);
        }
        int count = words.nextInt();
        if (tag == INTEGER || tag == BOOLEAN) {
            return tag == INTEGER ? IntValue.gen(count) : count > 0 ? BoolValue.ValTrue : BoolValue.ValFalse;
        }
        int[] parts = new int[count];
        boolean isText = tag == STRING || tag == MODEL_VALUE;
        for (int at = 0; at < count; at++) {
            parts[at] = isText ? words.nextInt() : number(read(words));
        }
        if (isText) {
            String text = new String(parts, 0, count);
            return tag == STRING ? new StringValue(text) : ModelValue.make(text);
        }
        if (tag == FUNCTION) {
            int[] keys = Arrays.copyOf(parts, count / 2);
            return get(function(keys, Arrays.copyOfRange(parts, count / 2, count), false));
        }
        return get(tag == SET ? set(parts) : sequence(parts));
    }

    /** Whether the words of a value of Python's are those of a string or a model value. */
    static boolean isText(int[] words) {
        return words[0] == STRING || words[0] == MODEL_VALUE;
    }

    static boolean hasText(Value value, int tag, String text) {
        if (tag == STRING) {
            return value instanceof StringValue && ((StringValue) value).val.toString().equals(text);
        }
        return value instanceof ModelValue && value.toString().equals(text);
    }

    /** A function or a set that TLC has not worked out. If it cannot, Python gets TLC's text. */
    private int formula(Value value) {
        try {
            if (value instanceof FcnLambdaValue) {
                return number(value.toFcnRcd());
            }
            if (value instanceof Enumerable && value.size() <= LARGEST_LISTED_FORMULA) {
                return set(elements((Enumerable) value));
            }
        } catch (RuntimeException | StackOverflowError error) {
            // It is infinite, or some part of it has no value.
        }
        return atom(value, "[\"o\"," + quoted(value.toString()) + "]");
    }

    private int atom(Value value, String row) {
        Object content = Collections.singleton(row);
        Integer known = byContent.get(content);
        return known != null ? known : add(content, value, row);
    }

    private int set(int[] elements) {
        Arrays.sort(elements);
        int count = 0;
        for (int element : elements) {
            if (count == 0 || elements[count - 1] != element) {
                elements[count++] = element;
            }
        }
        Key key = key(SET, elements, count);
        Integer known = byContent.get(key);
        if (known != null) {
            return known;
        }
        // Normalising refuses elements that cannot be compared, as TLC does.
        return add(key, "s", new SetEnumValue(objects(Arrays.copyOf(elements, count)), false).normalize());
    }

    private int sequence(int[] items) {
        Key key = key(SEQUENCE, items, items.length);
        Integer known = byContent.get(key);
        if (known != null) {
            return known;
        }
        // As a function, the empty one serves for an empty sequence and for an empty table too.
        Value[] parts = objects(items);
        return add(key, "t", parts.length == 0 ? new FcnRcdValue(parts, parts, true) : new TupleValue(parts));
    }

    private int function(int[] keys, int[] items, boolean isRecord) {
        if (isOneToN(keys)) {
            int[] inOrder = new int[keys.length];
            for (int at = 0; at < keys.length; at++) {
                inOrder[((IntValue) get(keys[at])).val - 1] = items[at];
            }
            return sequence(inOrder);
        }
        long[] pairs = new long[keys.length];
        for (int at = 0; at < keys.length; at++) {
            pairs[at] = (long) keys[at] << 32 | items[at];
        }
        Arrays.sort(pairs);
        int[] parts = new int[2 * pairs.length];
        for (int at = 0; at < pairs.length; at++) {
            parts[2 * at] = (int) (pairs[at] >> 32);
            parts[2 * at + 1] = (int) pairs[at];
        }
        Key key = key(FUNCTION, parts, parts.length);
        Integer known = byContent.get(key);
        if (known != null) {
            return known;
        }
        if (!isRecord) {
            return add(key, "f", new FcnRcdValue(objects(keys), objects(items), false).normalize());
        }
        UniqueString[] names = new UniqueString[keys.length];
        for (int at = 0; at < keys.length; at++) {
            names[at] = ((StringValue) get(keys[at])).val;
        }
        return add(key, "f", new RecordValue(names, objects(items), false).normalize());
    }

    private boolean isOneToN(int[] keys) {
        for (int number : keys) {
            Value key = get(number);
            if (!(key instanceof IntValue) || ((IntValue) key).val < 1 || ((IntValue) key).val > keys.length) {
                return false;
            }
        }
        return true;
    }

    private int[] elements(Enumerable set) {
        ValueVec found = new ValueVec();
        ValueEnumeration elements = set.elements();
        for (Value each = elements.nextElement(); each != null; each = elements.nextElement()) {
            found.addElement(each);
        }
        return numbers(found.toArray());
    }

    private int[] numbers(Value[] values) {
        int[] numbers = new int[values.length];
        for (int at = 0; at < numbers.length; at++) {
            numbers[at] = number(values[at]);
        }
        return numbers;
    }

    private Value[] objects(int[] numbers) {
        Value[] values = new Value[numbers.length];
        for (int at = 0; at < numbers.length; at++) {
            values[at] = get(numbers[at]);
        }
        return values;
    }

    private static Key key(int tag, int[] parts, int count) {
        int[] numbers = Arrays.copyOf(parts, count + 1);
        numbers[count] = tag;
        return new Key(numbers);
    }

    private int add(Key key, String tag, Value value) {
        if (key.numbers.length > FEWEST_PARTS_TO_AMEND && !tag.equals("s")) {
            Integer like = lastOfSize.put(tag + key.numbers.length, objects.size());
            String amendment = like == null ? null : amendment(like, key.numbers, tag.equals("f"));
            if (amendment != null) {
                return add(key, value, amendment);
            }
        }
        StringBuilder row = new StringBuilder("[\"").append(tag).append('"');
        for (int at = 0; at < key.numbers.length - 1; at++) {
            row.append(',').append(key.numbers[at]);
        }
        return add(key, value, row.append(']').toString());
    }

    /** The row that gives a value by how it differs from another with the same keys; or null. */
    private String amendment(int like, int[] parts, boolean hasKeys) {
        int[] old = keyOf(like);
        StringBuilder row = new StringBuilder("[\"a\",").append(like);
        for (int at = 0, count = 0; at < parts.length; at++) {
            if (parts[at] == old[at]) {
                continue;
            }
            if ((hasKeys && at % 2 == 0) || ++count > MOST_AMENDED) {
                return null;
            }
            row.append(',').append(hasKeys ? parts[at - 1] : at).append(',').append(old[at]).append(',').append(parts[at]);
        }
        return row.append(']').toString();
    }

    private int add(Object content, Value value, String row) {
        Integer number = objects.size();
        objects.add(value);
        contents.add(content);
        byContent.put(content, number);
        byIdentity.put(value, number);
        newRows.add(row);
        return number;
    }

    /** A JSON string in ASCII. */
    static String quoted(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char each : text.toCharArray()) {
            if (each < ' ' || each > '~' || each == '"' || each == '\\') {
                json.append("\\u").append(Integer.toHexString(0x10000 | each).substring(1));
            } else {
                json.append(each);
            }
        }
        return json.append('"').toString();
    }
}
