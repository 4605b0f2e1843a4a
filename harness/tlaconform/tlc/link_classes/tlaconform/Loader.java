package tlaconform;

import java.util.concurrent.*;
import tlc2.tool.impl.FastTool;
import tlc2.tool.impl.Tool;
import util.SimpleFilenameToStream;

/**
 * Loads a spec in a plain thread, as TLC's model checker does.
 *
 * While it loads, TLC replaces each definition that it can evaluate by its value. TLCSet fails in a
 * plain thread, so a definition that uses a register is kept, and is evaluated at each use.
 */
final class Loader implements Callable<Tool> {
    private final String module;

    Loader(String module) {
        this.module = module;
    }

    Tool load() throws Throwable {
        FutureTask<Tool> loading = new FutureTask<>(this);
        new Thread(loading).start();
        try {
            return loading.get();
        } catch (ExecutionException error) {
            throw error.getCause();
        }
    }

    @Override
    public Tool call() {
        return new FastTool(module, module, new SimpleFilenameToStream());
    }
}
