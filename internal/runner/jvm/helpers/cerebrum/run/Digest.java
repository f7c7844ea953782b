package cerebrum.run;

import java.lang.instrument.Instrumentation;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Sums up all that can be reached from some static fields, alike in any JVM. It runs none of the project's code. */
final class Digest {
    private static final long PRIME = 0x9E3779B97F4A7C15L;
    private static final int ELEMENTS_PER_OBJECT = 32;
    /** Machinery, which no test takes for data. */
    private static final Pattern OPAQUE = Pattern.compile(
        "(java\\.util\\.logging|org\\.slf4j|ch\\.qos\\.logback|org\\.(apache\\.(logging|log4j|commons\\.logging)|jboss\\.logging)|(jdk|sun)\\..*\\.logg(er|ing))\\..*"
        + "|java\\.lang\\.(Module|invoke\\..*|reflect\\..*|ref\\.ReferenceQueue.*)|java\\.util\\.regex\\.Pattern");
    /** The JDK fills these fields on first use, with what follows from the others. */
    private static final Set<String> CACHES = Set.of("keySet", "values", "entrySet", "navigableKeySet", "descendingMap", "hash", "hashCodeValue", "toStringCache");

    private final Instrumentation jvm;
    private final ClassValue<Field[]> fields = new ClassValue<>() {
        @Override
        protected Field[] computeValue(Class<?> type) {
            List<Field> all = new ArrayList<>();
            boolean opaque = ClassLoader.class.isAssignableFrom(type) || Thread.class.isAssignableFrom(type) || OPAQUE.matcher(type.getName()).matches();
            for (Class<?> at = type; at != null && !opaque; at = at.getSuperclass()) {
                for (Field field : at.getDeclaredFields()) {
                    if (!Modifier.isStatic(field.getModifiers()) && !(at.getClassLoader() == null && CACHES.contains(field.getName()))) {
                        all.add(opened(field));
                    }
                }
            }
            return all.toArray(Field[]::new);
        }
    };
    private final Field locals;
    private final Field inherited;
    private final Method entry;

    Digest(Instrumentation jvm) throws ReflectiveOperationException {
        this.jvm = jvm;
        locals = opened(Thread.class.getDeclaredField("threadLocals"));
        inherited = opened(Thread.class.getDeclaredField("inheritableThreadLocals"));
        entry = locals.getType().getDeclaredMethod("getEntry", ThreadLocal.class);
        entry.setAccessible(true);
    }

    private Field opened(Field field) {
        Class<?> owner = field.getDeclaringClass();
        if (!owner.getModule().isOpen(owner.getPackageName(), getClass().getModule())) {
            jvm.redefineModule(owner.getModule(), Set.of(), Map.of(), Map.of(owner.getPackageName(), Set.of(getClass().getModule())), Set.of(), Map.of());
        }
        field.setAccessible(true);
        return field;
    }

    List<Field> staticsOf(Class<?> type) {
        return Arrays.stream(type.getDeclaredFields()).filter(field -> Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()).map(this::opened).toList();
    }

    static long mix(long sum, long more) {
        long mixed = (sum ^ more) * PRIME;
        return mixed ^ mixed >>> Integer.SIZE;
    }

    /** One or more sums that together may visit only so many objects. */
    final class Walk {
        private int left;
        private long sum;
        private final Map<Object, Integer> seen = new IdentityHashMap<>();
        private final Deque<Object> due = new ArrayDeque<>();

        Walk(int budget) {
            left = budget;
        }

        boolean isComplete() {
            return left > 0;
        }

        long sum(List<Field> statics) throws ReflectiveOperationException {
            sum = 1;
            seen.clear();
            for (Field field : statics) {
                add(field.get(null));
            }
            while (!due.isEmpty() && left > 0) {
                enter(due.pop());
            }
            return sum;
        }

        private void add(Object value) {
            long part = 0;
            if (value instanceof Class<?> type) {
                part = nameOf(type);
            } else if (value instanceof Long whole) {
                part = mix(~PRIME, whole);
            } else if (value instanceof String || value instanceof Boolean || value instanceof Character || value instanceof Integer
                || value instanceof Double || value instanceof Short || value instanceof Byte || value instanceof Float) {
                part = mix(PRIME, value.hashCode());
            } else if (value != null) {
                Integer number = seen.putIfAbsent(value, seen.size());
                part = number == null ? nameOf(value.getClass()) : number;
                if (number == null) {
                    due.push(value);
                }
            }
            sum = mix(sum, part);
        }

        private void enter(Object value) throws ReflectiveOperationException {
            left--;
            if (value instanceof Object[] elements) {
                left -= elements.length / ELEMENTS_PER_OBJECT;
                for (Object element : elements) {
                    add(element);
                }
            } else if (value.getClass().isArray()) {
                left -= java.lang.reflect.Array.getLength(value) / ELEMENTS_PER_OBJECT;
                add(Arrays.deepHashCode(new Object[] {value}));
            } else if (value instanceof ThreadLocal<?>) {
                Object map = (value instanceof InheritableThreadLocal<?> ? inherited : locals).get(Thread.currentThread());
                add(map == null ? null : entry.invoke(map, value));
            } else {
                for (Field field : fields.get(value.getClass())) {
                    // A reference's other fields are the collector's.
                    if (field.getDeclaringClass() != Reference.class || "referent".equals(field.getName())) {
                        add(field.get(value));
                    }
                }
            }
        }

        /** A lambda's class has another name in each loader. */
        private long nameOf(Class<?> type) {
            return (type.isHidden() ? type.getNestHost() : type).getName().hashCode();
        }
    }
}
