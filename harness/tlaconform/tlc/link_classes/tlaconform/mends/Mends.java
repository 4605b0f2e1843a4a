package tlaconform.mends;

import java.io.IOException;
import java.io.InputStream;
import java.security.ProtectionDomain;
import java.util.*;
import tlaconform.mends.ClassFile.Method;

/**
 * Replaces those methods of TLC that give wrong results, in memory, before Java loads their classes.
 *
 * A mend is a class of this package. Its public static method `Class_method` takes the place of that
 * method of TLC, with the object as its first parameter. Its native method `tlc_Class_method` is
 * TLC's own. A mend is right on any version of TLC, whether or not that has the bug, and is left out
 * where the jar has no such method.
 */
public final class Mends {
    private static final String PACKAGE = "tlaconform/mends/", ORIGINAL = "tlc_";
    private static final String[] MENDS = {
        "Arithmetic", "Conjuncts", "Functions", "Instances", "Intervals", "KSubsets", "Modules", "Sets", "Sorting", "Strings",
    };

    private final Map<String, ClassFile> undefined = new LinkedHashMap<>();
    private final Map<String, byte[]> defined = new HashMap<>();
    private final java.lang.reflect.Method defineClass;

    /** The public way to define a class would also load the classes that it uses, before those are mended. */
    private Mends() throws NoSuchMethodException {
        defineClass = ClassLoader.class.getDeclaredMethod("defineClass", String.class, byte[].class, int.class, int.class, ProtectionDomain.class);
        defineClass.setAccessible(true);
    }

    /** Gives the changed class files, by their paths without `.class`. */
    public static Map<String, byte[]> apply() throws IOException, ReflectiveOperationException {
        Mends mends = new Mends();
        for (String name : MENDS) {
            ClassFile mend = mends.read(PACKAGE + name);
            mends.connect(mend, ClassFile.NATIVE); // Before TLC's own methods are replaced.
            mends.connect(mend, ClassFile.PUBLIC);
        }
        for (String name : new ArrayList<>(mends.undefined.keySet())) {
            mends.define(name);
        }
        return mends.defined;
    }

    private void connect(ClassFile mend, int kind) throws IOException {
        for (Method ours : mend.methods) {
            if (!ours.is(kind) || !ours.is(ClassFile.STATIC)) {
                continue;
            }
            String[] names = ours.name.substring(kind == ClassFile.NATIVE ? ORIGINAL.length() : 0).split("_");
            ClassFile target = classOfTlc(names[0]);
            Method theirs = target == null ? null : counterpart(target, names[1], ours);
            if (theirs != null && kind == ClassFile.NATIVE) {
                mend.forward(ours, target, target.copyAsStatic(theirs, ours.name + target.methods.size()));
            } else if (theirs != null) {
                target.forward(theirs, mend, ours);
            }
        }
    }

    private Method counterpart(ClassFile target, String name, Method ours) throws IOException {
        for (Method method : target.methods) {
            if (method.name.equals(name) && fit(ours.types(), method.types())) {
                return method;
            }
        }
        return null;
    }

    /** A mend says Object for a class that is not public. Reading that class makes it so. */
    private boolean fit(List<String> ours, List<String> theirs) throws IOException {
        if (ours.size() != theirs.size()) {
            return false;
        }
        for (int at = 0; at < ours.size(); at++) {
            String type = theirs.get(at);
            if (ours.get(at).equals(ClassFile.OBJECT) && type.startsWith("Ltlc2/")) {
                read(ClassFile.className(type));
            } else if (!ours.get(at).equals(type)) {
                return false;
            }
        }
        return true;
    }

    private ClassFile classOfTlc(String name) throws IOException {
        boolean isValue = name.endsWith("Value") || name.equals("FcnParams");
        boolean isTool = name.equals("Tool") || name.equals("TLAClass") || name.startsWith("Spec");
        return read((isValue ? "tlc2/value/impl/" : isTool ? "tlc2/tool/impl/" : "tlc2/module/") + name);
    }

    /** Null if there is no such class. */
    private ClassFile read(String name) throws IOException {
        if (!undefined.containsKey(name)) {
            // The loader itself would first search all of Java's own modules.
            try (InputStream stream = Mends.class.getModule().getResourceAsStream(name + ".class")) {
                undefined.put(name, stream == null ? null : new ClassFile(stream.readAllBytes()));
            }
        }
        return undefined.get(name);
    }

    private void define(String name) throws ReflectiveOperationException {
        ClassFile file = undefined.remove(name);
        if (file != null) {
            define(file.superclass);
            byte[] bytes = file.toBytes();
            defined.put(name, bytes);
            Class<?> neighbour = name.startsWith(PACKAGE) ? Mends.class : tlc2.TLC.class; // The jar may be signed.
            defineClass.invoke(Mends.class.getClassLoader(), null, bytes, 0, bytes.length, neighbour.getProtectionDomain());
        }
    }
}
