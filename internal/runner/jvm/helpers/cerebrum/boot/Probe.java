package cerebrum.boot;

/** What the project's code and the JDK's are made to call. It lies on the boot class path, which every loader sees. */
public final class Probe {
    /** Hears of a trial's doings, from any thread. */
    public interface Listener {
        void initialising();

        void initialised(Class<?> type);

        void opened(String path, boolean forWriting);

        void touched(String path);

        void configured(Object receiver);

        void reachedOut(boolean byProcess);

        void overran(int site);
    }

    public static volatile Listener listener;
    /** Only this thread's loops count, since no test may be waiting for another. */
    public static Thread counted;
    public static long turns;
    public static long limit = Long.MAX_VALUE;
    /** Methods are hashed to sites. Beside all turns of a step, those since each site was last entered are counted. */
    public static final int SITES = 1 << 14;
    public static final long[] SITE_TURNS = new long[SITES];
    public static final long[] SITE_LIMITS = new long[SITES];

    private Probe() {
    }

    public static void enter(int site) {
        SITE_TURNS[site] = 0;
    }

    public static void turn(int site) {
        if (Thread.currentThread() == counted && (++turns > limit | ++SITE_TURNS[site] > SITE_LIMITS[site])) {
            listener.overran(site);
        }
    }

    public static void initialising() {
        listener.initialising();
    }

    public static void initialised(Class<?> type) {
        listener.initialised(type);
    }

    public static void opened(Object path, int writing) {
        listener.opened(path.toString(), writing != 0);
    }

    /** A file or a directory is about to be made, moved or deleted. */
    public static void touched(Object path) {
        listener.touched(path.toString());
    }

    /** A library's setter is about to be called. The receiver is null if that is static. */
    public static void configured(Object receiver) {
        listener.configured(receiver);
    }

    public static void reachedOut() {
        listener.reachedOut(false);
    }

    public static void startedProcess() {
        listener.reachedOut(true);
    }
}
