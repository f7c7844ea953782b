package cerebrum.compile;

import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** How two versions of a file's classes differ. */
final class Difference {
    /** One of these lines of the first version must run for a test to notice, unless `declarations` is set. */
    final Set<Integer> lines = new TreeSet<>();
    /** Set if more than the code of methods differs. */
    boolean declarations;
    /** Set if other files may compile otherwise, as with another value of a constant. */
    boolean exports;

    Difference(Map<String, byte[]> before, Map<String, byte[]> after) {
        Set<String> names = new HashSet<>(before.keySet());
        names.addAll(after.keySet());
        for (String name : names) {
            byte[] old = before.get(name);
            byte[] now = after.get(name);
            if (old == null || now == null) {
                // Only code that differs can name a local class that comes or goes.
                exports |= Probes.parse(old == null ? now : old).outerClass == null;
            } else if (!Arrays.equals(old, now)) {
                compareMethods(Probes.parse(old), Probes.parse(now));
                if (!Arrays.equals(shape(old, Opcodes.ACC_SYNTHETIC), shape(now, Opcodes.ACC_SYNTHETIC))) {
                    int hidden = Opcodes.ACC_SYNTHETIC | Opcodes.ACC_PRIVATE;
                    declarations = true;
                    exports |= Probes.parse(old).outerClass == null && !Arrays.equals(shape(old, hidden), shape(now, hidden));
                }
            }
        }
        declarations |= exports;
    }

    boolean isNone() {
        return lines.isEmpty() && !declarations;
    }

    private void compareMethods(ClassNode old, ClassNode now) {
        Map<String, MethodNode> twins = new HashMap<>();
        now.methods.forEach(method -> twins.put(method.name + method.desc, method));
        for (MethodNode method : old.methods) {
            MethodNode twin = twins.get(method.name + method.desc);
            Code code = new Code(method);
            lines.addAll(twin == null ? code.lines() : code.linesThatDiffer(new Code(twin)));
        }
    }

    /** Gives a class without its code, and without the members that have one of some flags. */
    private static byte[] shape(byte[] bytes, int hidden) {
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, ClassReader.SKIP_CODE);
        type.methods.removeIf(method -> (method.access & hidden) != 0);
        type.fields.removeIf(field -> (field.access & hidden) != 0);
        type.innerClasses.removeIf(inner -> !inner.name.equals(type.name));
        type.nestMembers = null;
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }
}
