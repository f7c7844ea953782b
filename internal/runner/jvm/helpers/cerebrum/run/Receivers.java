package cerebrum.run;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;

/** Remembers the libraries' objects whose setters the project has called. One that is met again in a later trial has lasting state. */
final class Receivers {
    private static final int MOST = 10_000;
    private static final Map<Integer, WeakReference<Object>> EARLIER = new HashMap<>();
    private static final Map<Integer, WeakReference<Object>> PRESENT = new HashMap<>();

    private Receivers() {
    }

    static synchronized boolean isFromEarlierTrial(Object receiver) {
        int key = System.identityHashCode(receiver);
        if (EARLIER.containsKey(key) && EARLIER.get(key).refersTo(receiver)) {
            return true;
        } else if (PRESENT.size() < MOST) {
            PRESENT.put(key, new WeakReference<>(receiver));
        }
        return false;
    }

    static synchronized void endTrial() {
        EARLIER.putAll(PRESENT);
        PRESENT.clear();
        EARLIER.values().removeIf(reference -> reference.refersTo(null));
    }
}
