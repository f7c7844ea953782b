package cerebrum.run;

import cerebrum.boot.Probe;
import cerebrum.wire.Pipes;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the tests of one suite again and again, in a JVM that was started as the build starts its own. */
public final class TestServer {
    /** With `single` it is for one trial. `parameters` are the JUnit Platform's, and `properties` the system's. */
    private record Setup(String root, List<Loaders.Entry> entries, int marks, boolean single,
        List<String> includedTags, List<String> excludedTags, Map<String, String> parameters, Map<String, String> properties) {
    }

    /** A JVM is spent once it holds this much more than after its first trial. */
    private static final long MOST_GROWTH = 128L << 20;

    private final Setup setup;
    private final Loaders loaders;
    private final Digest digest;
    private final MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
    private final Settings settings;
    private long firstHeld;

    private TestServer(Setup setup, Instrumentation jvm) throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        this.setup = setup;
        digest = new Digest(jvm);
        loaders = new Loaders(setup.entries, setup.marks, setup.single);
        Probe.listener = new Observer(setup.marks, setup.root, digest);
        Hooks.install(jvm);
        jvm.addTransformer(loaders);
        Console.install();
        setup.properties.forEach(System::setProperty);
        settings = new Settings();
    }

    public static void serve(Instrumentation jvm) throws IOException, ReflectiveOperationException, UnmodifiableClassException, InterruptedException {
        Pipes pipes = new Pipes();
        TestServer server = new TestServer(pipes.next(Setup.class), jvm);
        pipes.reply(Map.of());
        while (true) {
            pipes.reply(server.run(pipes.next(Trial.Request.class)));
        }
    }

    private Trial.Reply run(Trial.Request request) throws ReflectiveOperationException, InterruptedException {
        Observer observer = new Observer(setup.marks, setup.root, digest);
        ClassLoader loader = loaders.open(request.mutant(), observer.marks);
        Trial[] trial = new Trial[1];
        // A thread of its own drops what libraries keep for each, such as Mockito's unfinished stubbing.
        Thread thread = new Thread(() -> launch(request, observer, trial), "main");
        thread.setContextClassLoader(loader);
        Probe.listener = observer;
        Probe.counted = thread;
        thread.start();
        thread.join();
        Trial.Reply reply = trial[0].reply;
        reply.output = Console.take();
        settings.restore();
        Receivers.endTrial();
        reply.spent = setup.single || reply.unsure != null || settings.leftThreads() || hasGrown();
        reply.stale = loaders.retire(loader);
        return reply;
    }

    private void launch(Trial.Request request, Observer observer, Trial[] made) {
        LauncherDiscoveryRequestBuilder builder = LauncherDiscoveryRequestBuilder.request().configurationParameters(setup.parameters)
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false")
            .selectors(request.classes().stream().map(DiscoverySelectors::selectClass).toList());
        if (!setup.includedTags.isEmpty()) {
            builder.filters(TagFilter.includeTags(setup.includedTags));
        }
        if (!setup.excludedTags.isEmpty()) {
            builder.filters(TagFilter.excludeTags(setup.excludedTags));
        }
        if (request.steps() != null) {
            Set<String> wanted = request.steps().stream().map(Trial.Wanted::id).collect(Collectors.toSet());
            builder.filters((PostDiscoveryFilter) test -> FilterResult.includedIf(isAmong(test, wanted)));
        }
        LauncherDiscoveryRequest discovery = builder.build();
        boolean sharesInstances = discovery.getConfigurationParameters().get("junit.jupiter.testinstance.lifecycle.default").isPresent();
        Trial trial = new Trial(request, observer, settings::changes, sharesInstances);
        made[0] = trial;
        try {
            LauncherFactory.create().execute(discovery, trial);
        } catch (RuntimeException | Error e) {
            if (trial.reply.failed == null && trial.reply.strayed == null) {
                trial.reply.unsure = "JUnit could not run its tests: " + e;
            }
        }
        trial.finish();
    }

    private static boolean isAmong(TestDescriptor test, Set<String> ids) {
        return ids.contains(test.getUniqueId().toString()) || test.getParent().filter(parent -> isAmong(parent, ids)).isPresent();
    }

    private boolean hasGrown() {
        if (firstHeld != 0 && held() < firstHeld + MOST_GROWTH) {
            return false;
        }
        memory.gc();
        if (firstHeld == 0) {
            firstHeld = held();
        }
        return held() > firstHeld + MOST_GROWTH * 3 / 4;
    }

    private long held() {
        return memory.getHeapMemoryUsage().getUsed() + memory.getNonHeapMemoryUsage().getUsed();
    }
}
