package tlaconform.mends;

/** Where TLC finds the Java code of a module. */
public final class Modules {
    /** TLC asks Java's own class loader first, whose classes are those of the JVM's first spec. */
    public static Class<?> TLAClass_loadClass(Object finder, String name) {
        try {
            return Class.forName(name, false, Modules.class.getClassLoader());
        } catch (ClassNotFoundException | LinkageError error) {
            return tlc_TLAClass_loadClass(finder, name);
        }
    }

    private static native Class<?> tlc_TLAClass_loadClass(Object finder, String name);
}
