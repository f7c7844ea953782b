package cerebrum.run;

import java.io.InputStream;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TimeZone;

/** What tests commonly change in the JVM itself, as it is before the first. */
final class Settings {
    private static final int MOST_IDLE_THREADS = 64;
    private static final long GRACE_MILLIS = 20;
    private static final Set<String> SERVICES = Set.of("Attach Listener", "process reaper");

    // The first use of the zone sets a property.
    private final TimeZone zone = TimeZone.getDefault();
    private final Map<Object, Object> properties = new HashMap<>(System.getProperties());
    private final Locale locale = Locale.getDefault();
    private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
    private final InputStream in = System.in;
    private final PrintStream out = System.out;
    private final PrintStream err = System.err;
    private final Set<Thread> threads = Thread.getAllStackTraces().keySet();

    /** Sums up how they have changed since. */
    long changes() {
        return List.of(System.getProperties().hashCode() - properties.hashCode(), TimeZone.getDefault().getID(), Locale.getDefault().toString(),
            Locale.getDefault(Locale.Category.FORMAT).toString(), System.in == in, System.out == out, System.err == err, Thread.currentThread().isInterrupted()).hashCode();
    }

    void restore() {
        System.getProperties().keySet().retainAll(properties.keySet());
        System.getProperties().putAll(properties);
        TimeZone.setDefault(zone);
        Locale.setDefault(locale);
        Locale.setDefault(Locale.Category.FORMAT, format);
        System.setIn(in);
        System.setOut(out);
        System.setErr(err);
    }

    /** Reports a thread that is still at work or listening, or too many idle ones. */
    boolean leftThreads() throws InterruptedException {
        if (Thread.currentThread().getThreadGroup().activeCount() == 1) {
            return false;
        }
        List<Thread> left = Thread.getAllStackTraces().keySet().stream().filter(thread -> !threads.contains(thread) && !SERVICES.contains(thread.getName())).toList();
        for (Thread thread : left) {
            if (isBusy(thread)) {
                thread.join(GRACE_MILLIS);
                if (isBusy(thread)) {
                    return true;
                }
            }
        }
        return left.size() > MOST_IDLE_THREADS;
    }

    private static boolean isBusy(Thread thread) {
        return thread.getState() == Thread.State.RUNNABLE || thread.getState() == Thread.State.BLOCKED;
    }
}
