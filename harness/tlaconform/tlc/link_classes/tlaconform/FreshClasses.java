package tlaconform;

import java.io.IOException;
import java.io.InputStream;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

/** Loads all classes on the class path anew, TLC's mended, so that no static field is as a spec left it. */
final class FreshClasses extends ClassLoader {
    private final Source source;

    /** The class files, each read once for all loaders. */
    static final class Source {
        private static final byte[] ABSENT = {};
        private final Map<String, byte[]> mended, known = new ConcurrentHashMap<>();

        Source(Map<String, byte[]> mended) {
            this.mended = mended;
        }

        /** Null for a class that is not on the class path, such as one of Java's own. */
        byte[] classFile(String name) throws IOException {
            if (!known.containsKey(name)) {
                String path = name.replace('.', '/');
                try (InputStream stream = Source.class.getModule().getResourceAsStream(path + ".class")) {
                    known.put(name, stream == null ? ABSENT : mended.getOrDefault(path, stream.readAllBytes()));
                }
            }
            return known.get(name) == ABSENT ? null : known.get(name);
        }
    }

    /** It defines the classes that earlier specs needed at once, while no spec waits. That runs none of their code. */
    FreshClasses(Source source) throws ClassNotFoundException {
        super(FreshClasses.class.getClassLoader());
        this.source = source;
        for (Map.Entry<String, byte[]> known : new ArrayList<>(source.known.entrySet())) {
            try {
                if (known.getValue() != Source.ABSENT) {
                    loadClass(known.getKey());
                }
            } catch (LinkageError error) {
                // It fails again for a spec that needs it.
            }
        }
    }

    @Override
    protected synchronized Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) {
            return loaded;
        }
        try {
            byte[] file = name.startsWith("java.") ? null : source.classFile(name);
            return file == null ? super.loadClass(name, resolve)
                : defineClass(name, file, 0, file.length, tlc2.TLC.class.getProtectionDomain());
        } catch (IOException error) {
            throw new ClassNotFoundException(name, error);
        }
    }
}
