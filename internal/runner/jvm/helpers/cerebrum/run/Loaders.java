package cerebrum.run;

import cerebrum.boot.Marks;
import cerebrum.wire.Changed;
import cerebrum.wire.ClassFiles;
import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.nio.file.Path;
import java.security.CodeSigner;
import java.security.CodeSource;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives each trial the project's classes anew, and so their static state. Libraries stay loaded. A trial is stale if one of them
 * runs the project's code from elsewhere: an earlier trial, or the class path. In a JVM for a single trial, the class path's are the trial's.
 */
final class Loaders implements ClassFileTransformer {
    /** A unit's classes with their probes, and the entry of the class path that they stand for. */
    record Entry(int unit, String probed, String origin) {
    }

    private record Definition(int unit, byte[] bytes) {
    }

    private static final String MARKS = Marks.class.getName().replace('.', '/');

    private final boolean single;
    private final Map<String, Definition> unmutated = new HashMap<>();
    private final Map<Integer, CodeSource> origins = new HashMap<>();
    /** Earlier trials' classes mark their lines here. */
    private final byte[] retired;
    private volatile Map<String, Definition> changed = Map.of();
    private volatile boolean fromClassPath;

    Loaders(List<Entry> entries, int marks, boolean single) throws IOException {
        this.single = single;
        retired = new byte[marks];
        for (Entry entry : entries) {
            origins.put(entry.unit, new CodeSource(Path.of(entry.origin).toUri().toURL(), (CodeSigner[]) null));
            ClassFiles.read(Path.of(entry.probed)).forEach((name, bytes) -> unmutated.putIfAbsent(name, new Definition(entry.unit, bytes)));
        }
        try (InputStream in = Marks.class.getResourceAsStream("Marks.class")) {
            unmutated.put(MARKS, new Definition(-1, in.readAllBytes()));
        }
    }

    ClassLoader open(List<Changed> mutant, byte[] marks) throws ReflectiveOperationException {
        Map<String, Definition> own = new HashMap<>();
        for (Changed type : mutant) {
            Definition old = unmutated.get(type.name());
            if (old == null ? origins.containsKey(type.unit()) : old.unit == type.unit()) {
                own.put(type.name(), new Definition(type.unit(), Base64.getDecoder().decode(type.bytes())));
                fromClassPath |= single && old == null;
            }
        }
        changed = own;
        ClassLoader loader = single ? ClassLoader.getSystemClassLoader() : new Fresh(own);
        markIn(loader, marks);
        return loader;
    }

    /** Ends a trial, and reports whether it is stale. */
    boolean retire(ClassLoader loader) throws ReflectiveOperationException {
        boolean stale = fromClassPath || !Arrays.equals(retired, new byte[retired.length]);
        markIn(loader, retired);
        return stale;
    }

    private static void markIn(ClassLoader loader, byte[] marks) throws ReflectiveOperationException {
        loader.loadClass(Marks.class.getName()).getField("lines").set(null, marks);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> before, ProtectionDomain domain, byte[] bytes) {
        if (loader == null || loader instanceof Fresh || before != null || !unmutated.containsKey(name)) {
            return null;
        } else if (single && loader == ClassLoader.getSystemClassLoader()) {
            return changed.getOrDefault(name, unmutated.get(name)).bytes;
        }
        fromClassPath = true;
        return null;
    }

    private final class Fresh extends ClassLoader {
        static {
            registerAsParallelCapable();
        }

        private final Map<String, Definition> own;

        Fresh(Map<String, Definition> own) {
            super(getSystemClassLoader());
            this.own = own;
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            String path = name.replace('.', '/');
            Definition found = own.getOrDefault(path, unmutated.get(path));
            if (found == null) {
                return super.loadClass(name, resolve);
            }
            synchronized (getClassLoadingLock(name)) {
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : defineClass(name, found.bytes, 0, found.bytes.length, new ProtectionDomain(origins.get(found.unit), null, this, null));
            }
        }
    }
}
