package cerebrum.run;

import java.lang.annotation.Annotation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** How far the tests of a class share things through their framework, by its annotations. Each level includes those before it. */
enum Sharing {
    NOTHING,
    /** With each other, as through a fixture of the class. */
    CLASS,
    /** With any test, through an extension that keeps what no digest sees. */
    UNSEEN,
    /** The engine does not run one class after another. */
    ENGINE;

    private static final Pattern KNOWN = Pattern.compile("@(org\\.(junit|mockito|testng|apiguardian|jspecify)|java\\.lang)\\..*");
    private static final Pattern FOREIGN_EXTENSION =
        Pattern.compile(".*\\.(ExtendWith|RunWith|Extensions)\\(.*(?<![\\w.$@])(?!org\\.(junit|mockito)\\.)[\\w.$]+\\.class.*|.*\\.RegisterExtension\\(.*");
    private static final Pattern HARMLESS = Pattern.compile("@(java\\.lang\\.|org\\.mockito\\.|[\\w.]+\\.(DisplayName|Tag|Nested|(Disabled|Enabled)(?!If\\()|Timeout|Category|Ignore|ExtendWith)).*");
    private static final Pattern FIXTURE = Pattern.compile("@[\\w.]+\\.(Before|After)(All|Class)\\(.*|.*\\.ClassRule\\(.*");
    private static final Pattern ACROSS_CLASSES = Pattern.compile("@org\\.testng\\.annotations\\.((Before|After)(Suite|Test|Groups)|Listeners|Factory|Test\\(.*(priority=[^0]|dependsOn\\w+=\\{\")).*");

    static Sharing of(Class<?> top) {
        List<Sharing> found = new ArrayList<>(List.of(NOTHING));
        look(top, new HashSet<>(), found);
        return found.stream().max(Enum::compareTo).orElseThrow();
    }

    private static void look(Class<?> type, Set<Class<?>> seen, List<Sharing> found) {
        if (type == null || type.getClassLoader() == null || !seen.add(type)) {
            return;
        }
        for (Annotation annotation : type.getDeclaredAnnotations()) {
            String text = annotation.toString();
            // A nested class that is no test may be data, with annotations of any kind.
            boolean isData = seen.size() > 1 && type.isMemberClass() && Modifier.isStatic(type.getModifiers());
            found.add(KNOWN.matcher(text).matches() ? ofMember(text, !HARMLESS.matcher(text).matches()) : isData ? NOTHING : UNSEEN);
        }
        for (Method method : type.getDeclaredMethods()) {
            found.add("suite".equals(method.getName()) ? CLASS : NOTHING);
            for (Annotation annotation : method.getDeclaredAnnotations()) {
                found.add(ofMember(annotation.toString(), false));
            }
        }
        for (Field field : type.getDeclaredFields()) {
            for (Annotation annotation : field.getDeclaredAnnotations()) {
                found.add(ofMember(annotation.toString(), Modifier.isStatic(field.getModifiers())));
            }
        }
        look(type.getSuperclass(), seen, found);
        for (Class<?>[] others : List.of(type.getInterfaces(), type.getDeclaredClasses())) {
            for (Class<?> other : others) {
                look(other, seen, found);
            }
        }
    }

    private static Sharing ofMember(String annotation, boolean isOfClass) {
        if (annotation.startsWith("@org.testng.") && ACROSS_CLASSES.matcher(annotation).matches()) {
            return ENGINE;
        } else if (FOREIGN_EXTENSION.matcher(annotation).matches()) {
            return UNSEEN;
        }
        return isOfClass || FIXTURE.matcher(annotation).matches() ? CLASS : NOTHING;
    }
}
