package cerebrum.run;

import cerebrum.boot.Probe;
import cerebrum.wire.Changed;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Follows one run of some tests, and ends it at the first failure or where its state strays from the trace's. */
final class Trial implements TestExecutionListener {
    /** It is a trace if it has no steps. `turns` and `nanos` limit the loops that run outside all steps. The maps are as in Reply. */
    record Request(List<String> classes, List<Wanted> steps, List<Changed> mutant, long turns, long nanos, Map<String, Long> initial, Map<Integer, Long> sites) {
    }

    /** A step with the limits of its loops. If its state is given, the steps after it are left out only if it ends in that. */
    record Wanted(String id, long turns, long nanos, Long state, boolean plain, boolean unseen) {
    }

    record Test(String id, String type, String method, String name, long nanos) {
    }

    /** What a step of a trace has done. The one with no id stands for all that ran before the first, or after the last. */
    record Traced(String id, Steps.Step step, List<Test> tests, long nanos, long turns, long state,
        int[] marks, int[] atLoad, Set<String> read, boolean reachesOut, boolean pollutes, boolean startsProcess) {
    }

    /** A test has `failed` if it has an id, and else something outside all tests has. */
    static final class Reply {
        final List<Traced> traced = new ArrayList<>();
        Test failed;
        /** The id of the step at which the state has strayed, or of one that has come out of order. */
        String strayed;
        boolean looped;
        int passed;
        int[] marks;
        boolean startsProcess;
        boolean pollutes;
        /** For a trace, the sum of what each class's initialiser has left. */
        Map<String, Long> initial;
        boolean initialisedOtherwise;
        /** For a trace, at least the most turns that a call has taken, by the probe's sites. */
        Map<Integer, Long> sites;
        String output;
        /** Why the trial shows nothing. */
        String unsure;
        boolean stale;
        boolean spent;
    }

    /** The only kind of error that JUnit lets a listener throw. */
    static final class Stop extends OutOfMemoryError {
        private static final long serialVersionUID = 1;
    }

    final Reply reply = new Reply();
    private final Request request;
    private final Observer observer;
    private final LongSupplier settings;
    private final boolean sharesInstances;
    private final BitSet marks = new BitSet();
    private TestPlan plan;
    private Map<String, Steps.Step> steps;
    private List<Test> tests = new ArrayList<>();
    private TestIdentifier method;
    private long methodBegan;
    private long stepBegan = System.nanoTime();
    private int stepsDone;
    private int reachesOut;
    private boolean stopped;

    Trial(Request request, Observer observer, LongSupplier settings, boolean sharesInstances) {
        this.request = request;
        this.observer = observer;
        this.settings = settings;
        this.sharesInstances = sharesInstances;
        observer.limit(request.turns, request.nanos);
        Observer.limitSites(request.sites);
    }

    @Override
    public void testPlanExecutionStarted(TestPlan started) {
        plan = started;
        steps = request.steps == null ? Steps.of(plan, sharesInstances)
            : request.steps.stream().collect(Collectors.toMap(Wanted::id, step -> new Steps.Step(null, step.plain, step.unseen)));
        end(null, new Steps.Step(null, false, false));
    }

    @Override
    public void executionStarted(TestIdentifier id) {
        if (stopped) {
            throw new Stop();
        } else if (method == null && Steps.isMethod(id)) {
            method = id;
            methodBegan = System.nanoTime();
        }
    }

    /** A class that is skipped ends all its steps. */
    @Override
    public void executionSkipped(TestIdentifier id, String reason) {
        plan.getChildren(id).forEach(child -> executionSkipped(child, reason));
        afterStep(id);
    }

    @Override
    public void executionFinished(TestIdentifier id, TestExecutionResult result) {
        if (stopped) {
            throw new Stop();
        }
        if (reply.failed == null && (result.getStatus() == TestExecutionResult.Status.FAILED || observer.looped)) {
            reply.failed = method == null ? new Test(null, null, null, null, 0) : describe(method);
            result.getThrowable().ifPresent(this::show);
        } else if (id.isTest() && result.getStatus() == TestExecutionResult.Status.SUCCESSFUL) {
            reply.passed++;
        }
        if (id.equals(method)) {
            tests.add(describe(method));
            method = null;
        }
        afterStep(id);
        Steps.Step around = method == null ? null : steps.get(method.getUniqueId());
        stopped = (reply.failed != null || reply.strayed != null) && (steps.containsKey(id.getUniqueId()) || around != null && around.plain());
        if (stopped) {
            throw new Stop();
        }
    }

    private void show(Throwable failure) {
        for (Throwable cause = failure; cause != null && reply.unsure == null; cause = cause.getCause() == failure ? null : cause.getCause()) {
            reply.unsure = cause instanceof OutOfMemoryError ? "its tests ran out of memory" : null;
        }
        Console.show(failure);
    }

    private Test describe(TestIdentifier id) {
        MethodSource source = id.getSource().orElse(null) instanceof MethodSource known ? known : null;
        return new Test(id.getUniqueId(), source == null ? "" : source.getClassName(), source == null ? "" : source.getMethodName(),
            id.getLegacyReportingName(), System.nanoTime() - methodBegan);
    }

    private void afterStep(TestIdentifier id) {
        Steps.Step step = steps.get(id.getUniqueId());
        if (step != null) {
            end(id.getUniqueId(), step);
        }
    }

    /** Ends a step, or with no id what has run outside them. */
    void end(String id, Steps.Step step) {
        long nanos = System.nanoTime() - stepBegan;
        Observer.Doings done = observer.take();
        boolean out = done.reachesOut || step.unseen();
        reachesOut += out && id != null ? 1 : 0;
        marks.or(done.marks);
        marks.or(done.atLoad);
        reply.startsProcess |= done.startsProcess;
        reply.pollutes |= done.pollutes;
        if (request.steps == null) {
            reply.traced.add(new Traced(id, step, tests, nanos, Probe.turns, state(),
                done.marks.stream().toArray(), done.atLoad.stream().toArray(), done.read, out, done.pollutes, done.startsProcess));
            observer.limit(0, 0);
        } else {
            compare(id);
        }
        tests = new ArrayList<>();
        stepBegan = System.nanoTime();
    }

    private void compare(String id) {
        if (id != null) {
            Wanted due = request.steps.get(Math.min(stepsDone++, request.steps.size() - 1));
            if (reply.failed == null && reply.strayed == null && (!due.id.equals(id) || due.state != null && due.state != state())) {
                reply.strayed = due.id;
            }
        }
        Wanted next = stepsDone < request.steps.size() ? request.steps.get(stepsDone) : null;
        observer.limit(next == null ? request.turns : next.turns, next == null ? request.nanos : next.nanos);
    }

    private long state() {
        return observer.state(Digest.mix(settings.getAsLong(), reachesOut), request.initial == null ? Map.of() : request.initial);
    }

    /** Completes the reply. */
    Reply finish() {
        end(null, new Steps.Step(null, false, false));
        if (request.steps != null && stepsDone < request.steps.size() && reply.failed == null && reply.strayed == null) {
            reply.strayed = request.steps.get(stepsDone).id;
        }
        reply.looped = observer.looped;
        if (request.steps == null) {
            reply.initial = observer.initial();
            reply.sites = Observer.siteLimits();
        } else {
            observer.initial().forEach((type, sum) -> reply.initialisedOtherwise |= !sum.equals(request.initial.getOrDefault(type, sum)));
        }
        reply.marks = marks.stream().toArray();
        return reply;
    }
}
