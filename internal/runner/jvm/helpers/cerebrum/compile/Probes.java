package cerebrum.compile;

import cerebrum.boot.Probe;
import java.util.HashSet;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/** Makes a class mark its lines, count its loops and report its initialisation. No instruction can run unless its line is marked. */
final class Probes {
    private static final String INITIALISER = "<clinit>";
    private static final int STACK_NEEDED = 3;
    private static final Pattern SETS = Pattern.compile("(set|(un|de)?register|(un)?install|add|put|clear|reset|remove|enable|disable|init|configure)([A-Z]\\w*)?");
    /** The state of these is compared after each test, or else they have none that lasts. */
    private static final Pattern WATCHED = Pattern.compile("java/lang/(System|reflect/Array)|java/util/(Locale|TimeZone|Collections|Arrays)|org/mockito/.*");
    /** An instance of one of these is a value or a collection, and no library's setting. */
    private static final Pattern VALUES = Pattern.compile("java/(lang|math|time|nio|util(?!/logging|/prefs))/.*|org/mockito/.*");

    private final Set<String> own;

    /** Takes the names of the project's classes. */
    Probes(Set<String> own) {
        this.own = own;
    }

    static ClassNode parse(byte[] bytes) {
        ClassNode node = new ClassNode();
        new ClassReader(bytes).accept(node, 0);
        return node;
    }

    /** Takes the number of each line's mark. */
    byte[] add(byte[] bytes, IntUnaryOperator markOf) {
        ClassNode type = parse(bytes);
        boolean hasState = type.fields.stream().anyMatch(field -> (field.access & Opcodes.ACC_STATIC) != 0 && field.value == null);
        if (hasState && type.methods.stream().noneMatch(method -> INITIALISER.equals(method.name))) {
            type.visitMethod(Opcodes.ACC_STATIC, INITIALISER, "()V", null, null).visitInsn(Opcodes.RETURN);
        }
        for (MethodNode method : type.methods) {
            if (method.instructions.size() > 0) {
                markLines(method.instructions, markOf);
                reportEvents(type, method);
                method.maxStack += STACK_NEEDED;
            }
        }
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }

    /** A frame stands wherever a jump can land. */
    private static void markLines(InsnList code, IntUnaryOperator markOf) {
        int line = 0;
        boolean due = true;
        for (AbstractInsnNode at : code.toArray()) {
            if (at instanceof LineNumberNode number) {
                line = number.line;
                due = true;
            } else if (at instanceof FrameNode) {
                due = true;
            } else if (due && at.getOpcode() >= 0) {
                InsnList mark = new InsnList();
                mark.add(new FieldInsnNode(Opcodes.GETSTATIC, "cerebrum/boot/Marks", "lines", "[B"));
                mark.add(new LdcInsnNode(markOf.applyAsInt(line)));
                mark.add(new InsnNode(Opcodes.ICONST_1));
                mark.add(new InsnNode(Opcodes.BASTORE));
                if (at.getOpcode() == Opcodes.NEW) {
                    // A frame may know the new object by the label just before it.
                    code.insert(at, mark);
                } else {
                    code.insertBefore(at, mark);
                }
                due = false;
            }
        }
    }

    private void reportEvents(ClassNode type, MethodNode method) {
        InsnList code = method.instructions;
        boolean initialises = INITIALISER.equals(method.name);
        int free = method.maxLocals;
        // A mutant may give lambdas and anonymous classes other numbers.
        int site = Math.floorMod((type.name + "." + method.name).replaceAll("\\$\\d+", "").hashCode(), Probe.SITES);
        boolean loops = false;
        Set<LabelNode> passed = new HashSet<>();
        for (AbstractInsnNode at : code.toArray()) {
            if (at instanceof LabelNode label) {
                passed.add(label);
            } else if (at instanceof JumpInsnNode jump && passed.contains(jump.label)) {
                code.insertBefore(at, new LdcInsnNode(site));
                code.insertBefore(at, call("turn", "(I)V"));
                loops = true;
            } else if (setsLibraryState(at)) {
                code.insertBefore(at, reportReceiver(at, method, free));
            } else if (initialises && at.getOpcode() == Opcodes.RETURN) {
                code.insertBefore(at, new LdcInsnNode(Type.getObjectType(type.name)));
                code.insertBefore(at, call("initialised", "(Ljava/lang/Class;)V"));
            }
        }
        if (loops) {
            code.insert(call("enter", "(I)V"));
            code.insert(new LdcInsnNode(site));
        }
        if (initialises) {
            code.insert(call("initialising", "()V"));
        }
    }

    /** Puts a call's arguments aside in the variables from `free` on, to get at its receiver. */
    private static InsnList reportReceiver(AbstractInsnNode at, MethodNode method, int free) {
        InsnList code = new InsnList();
        boolean hasReceiver = at instanceof MethodInsnNode && at.getOpcode() != Opcodes.INVOKESTATIC;
        code.add(new InsnNode(hasReceiver ? Opcodes.DUP : Opcodes.ACONST_NULL));
        code.add(call("configured", "(Ljava/lang/Object;)V"));
        int variable = free;
        for (Type argument : hasReceiver ? Type.getArgumentTypes(((MethodInsnNode) at).desc) : new Type[0]) {
            code.insert(new VarInsnNode(argument.getOpcode(Opcodes.ISTORE), variable));
            code.add(new VarInsnNode(argument.getOpcode(Opcodes.ILOAD), variable));
            variable += argument.getSize();
        }
        method.maxLocals = Math.max(method.maxLocals, variable);
        return code;
    }

    private boolean setsLibraryState(AbstractInsnNode at) {
        if (at instanceof MethodInsnNode call) {
            boolean isStatic = at.getOpcode() == Opcodes.INVOKESTATIC;
            return (call.desc.endsWith("V") || !isStatic) && !own.contains(call.owner) && SETS.matcher(call.name).matches()
                && !(isStatic ? WATCHED : VALUES).matcher(call.owner).matches();
        }
        return at instanceof FieldInsnNode field && at.getOpcode() == Opcodes.PUTSTATIC && !own.contains(field.owner) && !field.owner.contains("$");
    }

    private static MethodInsnNode call(String name, String descriptor) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, "cerebrum/boot/Probe", name, descriptor);
    }
}
