package cerebrum.compile;

import cerebrum.wire.ClassFiles;
import cerebrum.wire.Pipes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** The classes that the build has made, by the files that they come from. */
final class Project {
    /** A source file. The mark of a line is `base` and its number, but where the file is not watched all have the mark 0. */
    static final class Source {
        int unit;
        int base;
        /** The lines that have code, and the first of each method. */
        final TreeSet<Integer> lines = new TreeSet<>();
        final Set<Integer> entries = new TreeSet<>();
        /** The lines of constructors that do nothing. That of an implicit one is the class's own. */
        final Set<Integer> idle = new TreeSet<>();
        final List<String> classes = new ArrayList<>();

        int markOf(int line) {
            return base == 0 ? 0 : base + Math.min(line, lastLine());
        }

        int lastLine() {
            return lines.isEmpty() ? 0 : lines.last();
        }
    }

    /** How many instructions it takes to call the superclass's and return. */
    private static final int IDLE_CONSTRUCTOR = 3;

    final List<Unit> units;
    final Map<String, Source> sources = new TreeMap<>();
    /** Each unit's classes. */
    final List<Map<String, byte[]>> built = new ArrayList<>();
    final Probes probes;
    int marks = 1;
    private final List<Map<String, Source>> origins = new ArrayList<>();

    Project(List<Unit> units, Set<String> watched) throws IOException {
        this.units = units;
        Set<String> names = new HashSet<>();
        for (Unit unit : units) {
            built.add(ClassFiles.read(Path.of(unit.output())));
            names.addAll(built.get(built.size() - 1).keySet());
            index(built.size() - 1);
        }
        probes = new Probes(names);
        sources.forEach((path, source) -> {
            if (watched.contains(path)) {
                source.base = marks;
                marks += source.lastLine() + 1;
            }
        });
    }

    private void index(int unit) {
        Map<String, List<String>> byName = units.get(unit).sources().stream().collect(Collectors.groupingBy(path -> Path.of(path).getFileName().toString()));
        origins.add(new HashMap<>());
        built.get(unit).forEach((name, bytes) -> {
            ClassNode type = Probes.parse(bytes);
            List<String> named = byName.getOrDefault(type.sourceFile, List.of());
            String usual = "/" + name.substring(0, name.lastIndexOf('/') + 1) + type.sourceFile;
            List<String> fitting = named.size() == 1 ? named : named.stream().filter(path -> path.endsWith(usual)).toList();
            if (fitting.size() == 1) {
                Source source = sources.computeIfAbsent(fitting.get(0), path -> new Source());
                source.unit = unit;
                source.classes.add(name);
                origins.get(unit).put(name, source);
                type.methods.forEach(method -> noteLines(source, method));
            }
        });
    }

    private static void noteLines(Source source, MethodNode method) {
        List<Integer> lines = new Code(method).lines();
        if (!lines.isEmpty() && (method.access & Opcodes.ACC_BRIDGE) == 0) {
            source.lines.addAll(lines);
            source.entries.add(lines.get(0));
        }
        if ("<init>".equals(method.name) && lines.size() == IDLE_CONSTRUCTOR) {
            source.idle.addAll(lines);
        }
    }

    Map<String, byte[]> classesOf(Source source) {
        return source.classes.stream().collect(Collectors.toMap(name -> name, built.get(source.unit)::get));
    }

    /** Gives a class of a unit its probes. It may be another version, with the same lines. */
    byte[] probed(int unit, String name, byte[] bytes) {
        Source source = origins.get(unit).get(name);
        return probes.add(bytes, line -> source == null ? 0 : source.markOf(line));
    }

    /** Gives the units whose classes a directory or a jar of the build holds. */
    Set<Integer> unitsIn(String entry) throws IOException {
        for (int unit = 0; unit < units.size(); unit++) {
            if (units.get(unit).output().equals(entry)) {
                return Collections.singleton(unit);
            }
        }
        Set<Integer> found = new TreeSet<>();
        ClassFiles.read(Path.of(entry)).forEach((name, bytes) -> IntStream.range(0, units.size())
            .filter(unit -> Arrays.equals(built.get(unit).get(name), bytes)).findFirst()
            .ifPresentOrElse(found::add, () -> Pipes.refuse("the build makes " + name + " by other means than javac")));
        return found;
    }
}
