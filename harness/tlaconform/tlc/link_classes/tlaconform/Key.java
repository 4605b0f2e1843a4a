package tlaconform;

import java.util.Arrays;

/** A list of numbers as the key of a map: the parts of a value, or the values of a state. */
final class Key {
    final int[] numbers;

    Key(int[] numbers) {
        this.numbers = numbers;
    }

    @Override
    public int hashCode() {
        int hash = 0;
        for (int number : numbers) {
            hash = (hash + number) * 0x9E3779B1;
            hash ^= hash >>> 15;
        }
        return hash;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Key && Arrays.equals(numbers, ((Key) other).numbers);
    }
}
