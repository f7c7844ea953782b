package cerebrum.run;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.TestPlan;

/** Cuts a suite into steps, which run or are left out as a whole: a method, a class or all of an engine's tests. */
final class Steps {
    /** It is `plain` if it is a method, which needs no cleaning up after its own end. It has no classes if they are not known. */
    record Step(List<String> classes, boolean plain, boolean unseen) {
    }

    private static final Set<String> BY_METHOD = Set.of("[engine:junit-jupiter]", "[engine:junit-vintage]");
    private static final String BY_CLASS = "[engine:testng]";

    private Steps() {
    }

    /** Gives them by their unique ids. */
    static Map<String, Step> of(TestPlan plan, boolean sharesInstances) {
        Map<String, Step> steps = new HashMap<>();
        for (TestIdentifier engine : plan.getRoots()) {
            Map<TestIdentifier, Sharing> classes = new HashMap<>();
            plan.getChildren(engine).forEach(top -> classes.put(top, sharingOf(top)));
            boolean byMethod = BY_METHOD.contains(engine.getUniqueId());
            if (classes.containsValue(Sharing.ENGINE) || !classes.isEmpty() && !byMethod && !BY_CLASS.equals(engine.getUniqueId())) {
                steps.put(engine.getUniqueId(), new Step(null, false, true));
                continue;
            }
            classes.forEach((top, sharing) -> {
                List<String> names = List.of(((ClassSource) top.getSource().orElseThrow()).getClassName());
                if (byMethod && sharing == Sharing.NOTHING && !sharesInstances) {
                    methodsOf(plan, top).forEach(method -> steps.put(method.getUniqueId(), new Step(names, true, false)));
                } else {
                    steps.put(top.getUniqueId(), new Step(names, false, sharing == Sharing.UNSEEN));
                }
            });
        }
        return steps;
    }

    private static Sharing sharingOf(TestIdentifier top) {
        try {
            return top.getSource().orElse(null) instanceof ClassSource source ? Sharing.of(source.getJavaClass()) : Sharing.ENGINE;
        } catch (LinkageError | RuntimeException e) {
            return Sharing.ENGINE;
        }
    }

    /** Reports a test, or the method of which a parameterised test makes several. */
    static boolean isMethod(TestIdentifier id) {
        return id.isTest() || id.getSource().orElse(null) instanceof MethodSource;
    }

    private static List<TestIdentifier> methodsOf(TestPlan plan, TestIdentifier parent) {
        List<TestIdentifier> found = new ArrayList<>();
        for (TestIdentifier child : plan.getChildren(parent)) {
            found.addAll(isMethod(child) ? List.of(child) : methodsOf(plan, child));
        }
        return found;
    }
}
