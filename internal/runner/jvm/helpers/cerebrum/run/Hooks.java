package cerebrum.run;

import cerebrum.wire.Pipes;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Makes the JDK tell the probe of each file that is opened, made or deleted, each process that is started and each socket that is used. */
final class Hooks implements ClassFileTransformer {
    /** It stands at the start of each method whose name and descriptor begin with `method`. */
    private record Hook(String owner, String method, Consumer<MethodVisitor> code) {
    }

    /** The bits of a mode that mean writing: RandomAccessFile's, and those of open(2). */
    private static final int READ_WRITE = 2;
    private static final int WRITING = 3;
    private static final String NATIVE = "sun/nio/fs/UnixNativeDispatcher";
    private static final List<Hook> ALL = List.of(
        new Hook("java/io/FileInputStream", "open(Ljava/lang/String;)", code -> opened(code, 1, () -> code.visitLdcInsn(0))),
        new Hook("java/io/FileOutputStream", "open(Ljava/lang/String;Z)", code -> opened(code, 1, () -> code.visitLdcInsn(1))),
        new Hook("java/io/RandomAccessFile", "open(Ljava/lang/String;I)", code -> opened(code, 1, () -> bits(code, 2, READ_WRITE))),
        new Hook(NATIVE, "open(Lsun/nio/fs/UnixPath;II)", code -> opened(code, 0, () -> bits(code, 1, WRITING))),
        touching("java/io/File", "mkdir()"), touching("java/io/File", "delete()"), touching("java/io/File", "renameTo("),
        touching(NATIVE, "mkdir(Lsun/nio/fs/UnixPath;"), touching(NATIVE, "unlink(Lsun/nio/fs/UnixPath;"),
        touching(NATIVE, "rmdir(Lsun/nio/fs/UnixPath;"), touching(NATIVE, "rename(Lsun/nio/fs/UnixPath;"),
        new Hook("java/lang/ProcessImpl", "start(", code -> call(code, "startedProcess", "()V")),
        new Hook("sun/nio/ch/Net", "connect(", code -> call(code, "reachedOut", "()V")));

    private final Set<Hook> placed = new HashSet<>();

    static void install(Instrumentation jvm) throws ClassNotFoundException, UnmodifiableClassException {
        Class<?>[] owners = new Class<?>[ALL.size()];
        for (int i = 0; i < owners.length; i++) {
            owners[i] = Class.forName(ALL.get(i).owner.replace('/', '.'), false, null);
        }
        Hooks hooks = new Hooks();
        // It stays, since Mockito may have these classes transformed again.
        jvm.addTransformer(hooks, true);
        jvm.retransformClasses(owners);
        if (hooks.placed.size() < ALL.size()) {
            Pipes.refuse("it cannot watch the files of Java " + Runtime.version());
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String owner, Class<?> before, ProtectionDomain domain, byte[] bytes) {
        if (loader != null || before == null || ALL.stream().noneMatch(hook -> hook.owner.equals(owner))) {
            return null;
        }
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, ClassWriter.COMPUTE_MAXS);
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
                return new MethodVisitor(api, super.visitMethod(access, name, descriptor, signature, thrown)) {
                    @Override
                    public void visitCode() {
                        super.visitCode();
                        for (Hook hook : ALL) {
                            if (hook.owner.equals(owner) && name.concat(descriptor).startsWith(hook.method)) {
                                hook.code.accept(mv);
                                placed.add(hook);
                            }
                        }
                    }
                };
            }
        }, 0);
        return writer.toByteArray();
    }

    private static Hook touching(String owner, String method) {
        return new Hook(owner, method, code -> {
            code.visitVarInsn(Opcodes.ALOAD, 0);
            call(code, "touched", "(Ljava/lang/Object;)V");
        });
    }

    private static void opened(MethodVisitor code, int path, Runnable writing) {
        code.visitVarInsn(Opcodes.ALOAD, path);
        writing.run();
        call(code, "opened", "(Ljava/lang/Object;I)V");
    }

    private static void bits(MethodVisitor code, int variable, int mask) {
        code.visitVarInsn(Opcodes.ILOAD, variable);
        code.visitLdcInsn(mask);
        code.visitInsn(Opcodes.IAND);
    }

    private static void call(MethodVisitor code, String name, String descriptor) {
        code.visitMethodInsn(Opcodes.INVOKESTATIC, "cerebrum/boot/Probe", name, descriptor, false);
    }
}
