package tlaconform;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.*;
import java.util.function.BooleanSupplier;

/**
 * Runs one link after another, each for one spec. Between two of them the JVM rests.
 *
 * TLC keeps much in static fields, such as the table of strings that decides what CHOOSE picks. So
 * each further spec gets TLC's classes afresh. This class outlives those, and must not name any.
 */
final class Links implements Callable<String> {
    private static final int MOST_SECONDS_AT_REST = 60;
    private static final long MOST_GROWTH = 100_000_000;

    private final BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    private final Properties firstProperties = (Properties) System.getProperties().clone();
    private final String marker;
    private final FreshClasses.Source source;

    Links(String marker, Map<String, byte[]> mended) {
        this.marker = marker;
        source = new FreshClasses.Source(mended);
    }

    /** A JVM whose heap has grown does not rest, since it would keep that memory. */
    void run() throws Exception {
        Runtime runtime = Runtime.getRuntime();
        long mostHeap = runtime.totalMemory() + MOST_GROWTH;
        ClassLoader classes = Links.class.getClassLoader(), spare = null;
        for (BooleanSupplier ended = serve(classes); runtime.totalMemory() <= mostHeap; ended = serve(classes)) {
            spare = spare == null ? new FreshClasses(source) : spare;
            String waking = awaitWaking();
            if (waking == null) {
                break;
            }
            if (!(waking.equals("wake variant") && ended.getAsBoolean())) {
                classes = spare;
                spare = null;
            }
        }
        runtime.halt(0);
    }

    /** Runs a link until it is told to rest. The result says whether its classes can take a variant. */
    private BooleanSupplier serve(ClassLoader classes) throws Exception {
        System.setProperties((Properties) firstProperties.clone()); // A spec can change them with TLCSet.
        Class<?> type = classes.loadClass("tlaconform.Link");
        Thread link = (Thread) type.getConstructor(String.class, BufferedReader.class).newInstance(marker, input);
        link.setContextClassLoader(classes);
        link.start();
        link.join();
        return (BooleanSupplier) link;
    }

    /** The next line from Python; null if none comes in time. */
    private String awaitWaking() throws InterruptedException, ExecutionException {
        FutureTask<String> reading = new FutureTask<>(this);
        new Thread(reading).start();
        try {
            return reading.get(MOST_SECONDS_AT_REST, TimeUnit.SECONDS);
        } catch (TimeoutException error) {
            return null;
        }
    }

    @Override
    public String call() throws IOException {
        return input.readLine();
    }
}
