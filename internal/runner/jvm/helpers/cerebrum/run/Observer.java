package cerebrum.run;

import cerebrum.boot.Probe;
import java.io.File;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Hears what the code does in one trial, and sums up the state that it is in. */
final class Observer implements Probe.Listener {
    /** A state that is too large to sum up, or that cannot be read. */
    static final long UNKNOWN = 0;
    private static final int MOST_OBJECTS = 50_000;
    private static final int TURNS_BETWEEN_LOOKS = 1000;

    /** What has happened since the last step. The marks in `atLoad` are those of static initialisers. */
    static final class Doings {
        final BitSet marks = new BitSet();
        final BitSet atLoad = new BitSet();
        final Set<String> read = new TreeSet<>();
        final Set<String> written = new TreeSet<>();
        /** Says of each path that was touched whether it was there before. */
        final Map<String, Boolean> existed = new HashMap<>();
        boolean reachesOut;
        /** Set if a library's state may have changed, for as long as the JVM lasts. */
        boolean pollutes;
        boolean startsProcess;
    }

    private record Initialised(String name, List<Field> statics, long sum) {
    }

    final byte[] marks;
    volatile boolean looped;
    private final byte[] unmarked;
    private final String root;
    private final Digest digest;
    private final List<Initialised> classes = new ArrayList<>();
    private Doings doings = new Doings();
    private int initialisers;
    private boolean unreadable;
    private long deadline;

    Observer(int size, String root, Digest digest) {
        marks = new byte[size];
        unmarked = new byte[size];
        this.root = root + "/";
        this.digest = digest;
    }

    /** A loop is endless once it has passed both limits. One that waits for another thread may pass the first. */
    void limit(long turns, long nanos) {
        Probe.turns = 0;
        Probe.limit = turns == 0 ? Long.MAX_VALUE : turns;
        deadline = System.nanoTime() + nanos;
    }

    @Override
    public void overran(int site) {
        if (Probe.limit == Long.MAX_VALUE) {
            Probe.SITE_LIMITS[site] = 2 * Probe.SITE_TURNS[site];
        } else if (System.nanoTime() - deadline >= 0) {
            looped = true;
            throw new EndlessLoop();
        } else if (Probe.turns > Probe.limit) {
            Probe.limit += TURNS_BETWEEN_LOOKS;
        } else {
            Probe.SITE_TURNS[site] -= TURNS_BETWEEN_LOOKS;
        }
    }

    /** Without limits, as in a trace, those of the sites grow to hold the most turns that are seen. */
    static void limitSites(Map<Integer, Long> limits) {
        Arrays.fill(Probe.SITE_LIMITS, limits == null ? 0 : Long.MAX_VALUE);
        if (limits != null) {
            limits.forEach((site, limit) -> Probe.SITE_LIMITS[site] = limit);
        }
    }

    static Map<Integer, Long> siteLimits() {
        return IntStream.range(0, Probe.SITES).filter(site -> Probe.SITE_LIMITS[site] > 0).boxed().collect(Collectors.toMap(site -> site, site -> Probe.SITE_LIMITS[site]));
    }

    @Override
    public synchronized void initialising() {
        collectMarks();
        initialisers++;
    }

    @Override
    public void initialised(Class<?> type) {
        Initialised now = null;
        // Reading fields may load classes, so no lock is held.
        try {
            List<Field> statics = digest.staticsOf(type);
            now = new Initialised(type.getName(), statics, digest.new Walk(MOST_OBJECTS).sum(statics));
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            unreadable = true;
        }
        synchronized (this) {
            collectMarks();
            initialisers--;
            if (now != null && !now.statics.isEmpty()) {
                classes.add(now);
            }
        }
    }

    @Override
    public void opened(String path, boolean forWriting) {
        String full = new File(path).getAbsolutePath();
        if (forWriting || full.startsWith(root) && !(full.endsWith(".class") && isLoadingClass())) {
            synchronized (this) {
                (forWriting ? doings.written : doings.read).add(full);
            }
        }
    }

    private static boolean isLoadingClass() {
        return Arrays.stream(new Throwable().getStackTrace()).anyMatch(frame -> "defineClass".equals(frame.getMethodName()));
    }

    @Override
    public synchronized void touched(String path) {
        doings.existed.putIfAbsent(path, new File(path).exists());
    }

    @Override
    public synchronized void configured(Object receiver) {
        doings.pollutes |= receiver == null || Receivers.isFromEarlierTrial(receiver);
    }

    @Override
    public synchronized void reachedOut(boolean byProcess) {
        doings.reachesOut = true;
        doings.startsProcess |= byProcess;
    }

    private void collectMarks() {
        for (int at = 0; at < marks.length; at++) {
            int skipped = Arrays.mismatch(marks, at, marks.length, unmarked, at, marks.length);
            if (skipped < 0) {
                break;
            }
            at += skipped;
            marks[at] = 0;
            (initialisers > 0 ? doings.atLoad : doings.marks).set(at);
        }
    }

    /** Ends a step. A file that it has written counts only if that is still there. */
    synchronized Doings take() {
        collectMarks();
        Doings done = doings;
        doings = new Doings();
        done.reachesOut |= done.pollutes || done.written.stream().anyMatch(path -> new File(path).isFile())
            || done.existed.entrySet().stream().anyMatch(path -> new File(path.getKey()).exists() != path.getValue());
        return done;
    }

    /** Gives, by class, the sum of what its initialiser has left. */
    synchronized Map<String, Long> initial() {
        Map<String, Long> sums = new HashMap<>();
        classes.forEach(type -> sums.put(type.name, type.sum));
        return sums;
    }

    /** Sums up how the classes' static fields differ from what their initialisers leave, by the trace where that is known. So it is the same whichever are loaded. */
    long state(long besides, Map<String, Long> usual) {
        Digest.Walk walk = digest.new Walk(MOST_OBJECTS);
        List<Initialised> all;
        synchronized (this) {
            all = List.copyOf(classes);
        }
        long state = Digest.mix(1, besides);
        try {
            for (Initialised type : all) {
                long sum = walk.sum(type.statics);
                state += sum == usual.getOrDefault(type.name, type.sum) ? 0 : Digest.mix(sum, type.name.hashCode());
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            return UNKNOWN;
        }
        return walk.isComplete() && !unreadable ? state : UNKNOWN;
    }

    private static final class EndlessLoop extends Error {
        private static final long serialVersionUID = 1;
    }
}
