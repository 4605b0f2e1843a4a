package tlaconform.mends;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/**
 * A class file whose methods can be copied, or made to call another method. Chapter 4 of the Java
 * Virtual Machine Specification gives the format.
 */
final class ClassFile {
    static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, NATIVE = 0x100;
    static final String OBJECT = "Ljava/lang/Object;";
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, NAME_AND_TYPE = 12;
    /** The bytes that a constant takes after its tag, by that tag. */
    private static final int[] CONSTANT_SIZES = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int ILOAD = 0x15, LLOAD = 0x16, ALOAD = 0x19, IRETURN = 0xac, LRETURN = 0xad;
    private static final int ARETURN = 0xb0, RETURN = 0xb1, INVOKESTATIC = 0xb8, CHECKCAST = 0xc0;

    final String name, superclass;
    final List<Method> methods = new ArrayList<>();
    private final byte[] file;
    private int position;
    /** Where each of the file's own constants starts, after its tag. */
    private final int[] constants;
    private final int constantsEnd, methodsStart, methodsEnd;
    private final Bytes newConstants = new Bytes();
    private int constantCount;

    final class Method {
        int access;
        private int nameIndex, descriptorIndex;
        /** The count of its attributes, and then those. */
        private byte[] attributes;
        String name, descriptor;

        boolean is(int flag) {
            return (access & flag) != 0;
        }

        /** The descriptors of its object, if any, of its parameters, and of its result. */
        List<String> types() {
            List<String> types = new ArrayList<>();
            if (!is(STATIC)) {
                types.add("L" + ClassFile.this.name + ";");
            }
            String all = descriptor.replace(")", "");
            for (int start = 1, at = 1; at < all.length(); at++) {
                if (all.charAt(at) != '[') {
                    at = all.charAt(at) == 'L' ? all.indexOf(';', at) : at;
                    types.add(all.substring(start, at + 1));
                    start = at + 1;
                }
            }
            return types;
        }
    }

    /** The class and its fields become public, so that a mend can reach them. */
    ClassFile(byte[] bytes) {
        file = bytes;
        skip(8);
        constants = new int[constantCount = next()];
        for (int index = 1; index < constantCount; index++) {
            int tag = file[position++];
            constants[index] = position;
            skip(tag == UTF8 ? next() : CONSTANT_SIZES[tag]);
            index += tag == LONG || tag == DOUBLE ? 1 : 0;
        }
        constantsEnd = position;
        makePublic();
        name = text(numberAt(constants[next()]));
        superclass = text(numberAt(constants[next()]));
        skip(2 * next());
        for (int fields = next(); fields > 0; fields--) {
            makePublic();
            skip(4);
            readAttributes();
        }
        methodsStart = position;
        for (int count = next(); count > 0; count--) {
            Method method = new Method();
            method.access = next();
            method.name = text(method.nameIndex = next());
            method.descriptor = text(method.descriptorIndex = next());
            method.attributes = readAttributes();
            methods.add(method);
        }
        methodsEnd = position;
    }

    /** Adds a public static copy of a method. The object of an instance method is its first parameter. */
    Method copyAsStatic(Method method, String copyName) {
        Method copy = new Method();
        copy.access = PUBLIC | STATIC;
        copy.nameIndex = addText(copy.name = copyName);
        copy.descriptor = method.is(STATIC) ? method.descriptor : "(L" + name + ";" + method.descriptor.substring(1);
        copy.descriptorIndex = addText(copy.descriptor);
        copy.attributes = method.attributes;
        methods.add(copy);
        return copy;
    }

    /** Gives a method a body that passes its object, if any, and its arguments to a static method. */
    void forward(Method method, ClassFile owner, Method callee) {
        Bytes code = new Bytes();
        List<String> ours = method.types(), theirs = callee.types();
        int slots = 0;
        for (int at = 0; at < theirs.size() - 1; at++) {
            char kind = theirs.get(at).charAt(0);
            code.u1(kind == 'L' || kind == '[' ? ALOAD : kind == 'J' ? LLOAD : ILOAD).u1(slots);
            if (ours.get(at).equals(OBJECT)) {
                code.u1(CHECKCAST).u2(add(CLASS, addText(className(theirs.get(at)))));
            }
            slots += kind == 'J' ? 2 : 1;
        }
        int signature = add(NAME_AND_TYPE, addText(callee.name), addText(callee.descriptor));
        code.u1(INVOKESTATIC).u2(add(METHOD, add(CLASS, addText(owner.name)), signature));
        char result = theirs.get(theirs.size() - 1).charAt(0);
        code.u1(result == 'V' ? RETURN : result == 'L' || result == '[' ? ARETURN : result == 'J' ? LRETURN : IRETURN);

        Bytes body = new Bytes().u2(Math.max(slots, 2)).u2(slots).sized(code).u2(0).u2(0);
        method.attributes = new Bytes().u2(1).u2(addText("Code")).sized(body).toByteArray();
        method.access &= ~NATIVE;
    }

    static String className(String type) {
        return type.substring(1, type.length() - 1);
    }

    byte[] toBytes() {
        Bytes bytes = new Bytes().part(file, 0, 8).u2(constantCount).part(file, 10, constantsEnd);
        bytes.all(newConstants.toByteArray()).part(file, constantsEnd, methodsStart).u2(methods.size());
        for (Method method : methods) {
            bytes.u2(method.access).u2(method.nameIndex).u2(method.descriptorIndex).all(method.attributes);
        }
        return bytes.part(file, methodsEnd, file.length).toByteArray();
    }

    private int next() {
        position += 2;
        return numberAt(position - 2);
    }

    /** A ByteBuffer would do, but is slow while Java is starting. */
    private int numberAt(int at) {
        return (file[at] & 0xff) << 8 | file[at + 1] & 0xff;
    }

    private void skip(int count) {
        position += count;
    }

    private void makePublic() {
        skip(2);
        file[position - 1] = (byte) (file[position - 1] & ~(PRIVATE | PROTECTED) | PUBLIC);
    }

    private byte[] readAttributes() {
        int start = position;
        for (int count = next(); count > 0; count--) {
            skip(2);
            skip(next() << 16 | next());
        }
        return Arrays.copyOfRange(file, start, position);
    }

    private String text(int index) {
        return new String(file, constants[index] + 2, numberAt(constants[index]), StandardCharsets.UTF_8);
    }

    private int addText(String text) {
        newConstants.u1(UTF8).u2(text.length()).all(text.getBytes(StandardCharsets.US_ASCII));
        return constantCount++;
    }

    private int add(int tag, int... indexes) {
        newConstants.u1(tag);
        for (int index : indexes) {
            newConstants.u2(index);
        }
        return constantCount++;
    }

    private static final class Bytes extends ByteArrayOutputStream {
        Bytes u1(int number) {
            write(number);
            return this;
        }

        Bytes u2(int number) {
            return u1(number >> 8).u1(number);
        }

        Bytes part(byte[] bytes, int start, int end) {
            write(bytes, start, end - start);
            return this;
        }

        Bytes all(byte[] bytes) {
            return part(bytes, 0, bytes.length);
        }

        /** Their length in four bytes, and then the bytes. */
        Bytes sized(Bytes bytes) {
            return u2(bytes.size() >> 16).u2(bytes.size()).all(bytes.toByteArray());
        }
    }
}
