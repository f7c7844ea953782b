package cerebrum.boot;

import java.lang.instrument.Instrumentation;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

/** Starts the server of the tests in a loader of its own, so that neither it nor the project sees the other's libraries. */
public final class Agent {
    private static Instrumentation instrumentation;

    private Agent() {
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    /** Takes the server's class path. */
    public static void main(String[] entries) throws ReflectiveOperationException, MalformedURLException {
        URL[] urls = new URL[entries.length];
        for (int i = 0; i < urls.length; i++) {
            urls[i] = Path.of(entries[i]).toUri().toURL();
        }
        ClassLoader shared = new ClassLoader(ClassLoader.getSystemClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("org.objectweb.asm.") || name.startsWith("com.google.gson.")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        new URLClassLoader(urls, shared).loadClass("cerebrum.run.TestServer").getMethod("serve", Instrumentation.class).invoke(null, instrumentation);
    }
}
