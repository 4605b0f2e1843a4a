package tlaconform;

import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.zip.CRC32;
import tlc2.value.impl.*;

/** The sketch of each numbered value. The arithmetic is the same as in tlc/guesses.py. */
final class Sketches {
    private final Values values;
    private final Map<Integer, Integer> known = new HashMap<>();

    Sketches(Values values) {
        this.values = values;
    }

    int of(int number) {
        Integer sketch = known.get(number);
        if (sketch == null) {
            known.put(number, sketch = sketchOf(number));
        }
        return sketch;
    }

    /** The number of a function's value at the key with this sketch; -1 if it has no such key. */
    int item(int function, int key) {
        int[] parts = values.partsOf(function);
        boolean hasKeys = values.hasKeys(function);
        for (int at = 0; at < parts.length; at += hasKeys ? 2 : 1) {
            if (key == (hasKeys ? of(parts[at]) : mixed(at + 1))) {
                return parts[hasKeys ? at + 1 : at];
            }
        }
        return -1;
    }

    private int sketchOf(int number) {
        Value value = values.get(number);
        if (value instanceof IntValue) {
            return mixed(((IntValue) value).val);
        }
        if (value instanceof StringValue || value instanceof ModelValue || value instanceof BoolValue) {
            String name = value.toString().replaceAll("[\"_]", "").toLowerCase(Locale.ROOT);
            CRC32 checksum = new CRC32();
            checksum.update(name.getBytes(StandardCharsets.UTF_8));
            return (int) checksum.getValue();
        }
        int[] parts = values.partsOf(number);
        boolean hasKeys = values.hasKeys(number) && parts.length > 2;
        int sum = 0;
        for (int at = values.hasKeys(number) ? 1 : 0; at < parts.length; at += hasKeys ? 2 : 1) {
            sum += hasKeys ? mixed(of(parts[at - 1]) + 3 * of(parts[at])) : of(parts[at]);
        }
        return sum;
    }

    private static int mixed(int number) {
        int product = (number + 1) * 0x9E3779B1;
        return product ^ product >>> 15;
    }
}
