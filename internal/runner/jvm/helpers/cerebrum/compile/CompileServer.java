package cerebrum.compile;

import cerebrum.wire.Changed;
import cerebrum.wire.ClassFiles;
import cerebrum.wire.Pipes;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Puts probes into the project's classes, and then compiles one mutant after another. */
public final class CompileServer {
    /** Its entries are those of the class paths that the build has made. All that is written goes below `home`. */
    private record Setup(List<Unit> units, List<String> entries, Set<String> watched, String home) {
    }

    private record Index(Map<String, Project.Source> sources, Map<String, Set<Integer>> unitsIn, int marks) {
    }

    /** Its text is in Base64. It replaces the lines from `first` to `last`, and makes the file `growth` lines longer. */
    private record Mutant(String file, String text, int first, int last, int growth, boolean inBody) {
        int lineBefore(int line) {
            return line < first ? line : line > last + growth ? line - growth : Math.min(line, last);
        }
    }

    private static final class Reply {
        String invalid;
        String output;
        String unsure;
        /** As in Difference, but with the marks of the lines. */
        List<Integer> marks;
        boolean declarations;
        final List<Changed> classes = new ArrayList<>();

        void add(int unit, String name, byte[] bytes) {
            classes.add(new Changed(unit, name, Base64.getEncoder().encodeToString(bytes)));
        }
    }

    private final Path home;
    private final Project project;
    private final Map<String, Set<Integer>> unitsIn = new HashMap<>();
    private final Map<Integer, Javac> compilers = new HashMap<>();
    /** Says whether a file compiles here to what the build has made of it. Only then does the same hold of its mutants. */
    private final Map<String, Boolean> faithful = new HashMap<>();

    private CompileServer(Setup setup) throws IOException {
        home = Path.of(setup.home);
        project = new Project(setup.units, setup.watched);
        for (String entry : setup.entries) {
            unitsIn.put(entry, project.unitsIn(entry));
        }
        for (int unit = 0; unit < setup.units.size(); unit++) {
            for (var built : project.built.get(unit).entrySet()) {
                ClassFiles.write(home.resolve("probed/" + unit), built.getKey(), project.probed(unit, built.getKey(), built.getValue()));
            }
        }
    }

    public static void main(String[] none) throws IOException {
        Pipes pipes = new Pipes();
        CompileServer server = null;
        try {
            server = new CompileServer(pipes.next(Setup.class));
        } catch (RuntimeException e) {
            Pipes.refuse("its classes take no probes: " + e);
        }
        pipes.reply(new Index(server.project.sources, server.unitsIn, server.project.marks));
        while (true) {
            Reply reply = new Reply();
            try {
                server.compile(pipes.next(Mutant.class), reply);
            } catch (RuntimeException | ClassNotFoundException | java.util.ServiceConfigurationError e) {
                reply.unsure = "javac cannot be run on its file: " + e;
            }
            pipes.reply(reply);
        }
    }

    private void compile(Mutant mutant, Reply reply) throws IOException, ClassNotFoundException {
        Project.Source source = project.sources.get(mutant.file);
        if (!compilers.containsKey(source.unit)) {
            compilers.put(source.unit, new Javac(project.units.get(source.unit), home.resolve("generated/" + source.unit)));
        }
        Javac javac = compilers.get(source.unit);
        if (!isFaithful(javac, mutant.file, source)) {
            reply.unsure = "javac alone does not make the same of its file as the build";
            return;
        } else if (javac.generatesFiles() && !mutant.inBody) {
            reply.unsure = "an annotation processor may read it";
            return;
        }
        byte[] text = Base64.getDecoder().decode(mutant.text);
        Javac.Result result = javac.compile(Path.of(mutant.file), text);
        if (result.error() != null) {
            reply.invalid = result.error();
            reply.output = result.output();
            return;
        }
        Map<String, byte[]> classes = ownClasses(result, mutant.file);
        Difference difference = new Difference(project.classesOf(source), classes);
        reply.marks = difference.lines.stream().map(source::markOf).toList();
        reply.declarations = difference.declarations;
        classes.forEach((name, bytes) -> {
            if (!Arrays.equals(bytes, project.built.get(source.unit).get(name))) {
                reply.add(source.unit, name, project.probes.add(bytes, line -> source.markOf(mutant.lineBefore(line))));
            }
        });
        if (difference.exports) {
            compileDependents(mutant.file, text, classes.keySet(), reply);
        }
    }

    private boolean isFaithful(Javac javac, String file, Project.Source source) throws IOException {
        if (!faithful.containsKey(file)) {
            Javac.Result result = javac.compile(Path.of(file), Files.readAllBytes(Path.of(file)));
            faithful.put(file, result.error() == null && new Difference(project.classesOf(source), ownClasses(result, file)).isNone());
        }
        return faithful.get(file);
    }

    /** Leaves out what a processor has generated. */
    private static Map<String, byte[]> ownClasses(Javac.Result result, String file) {
        result.classes().values().removeIf(bytes -> !file.endsWith("/" + Probes.parse(bytes).sourceFile));
        return result.classes();
    }

    /** Compiles a mutant's whole unit, and each that builds on it, since a constant is copied to wherever it is used. */
    private void compileDependents(String file, byte[] text, Set<String> done, Reply reply) throws IOException {
        Path top = Files.createTempDirectory(Path.of(System.getenv("TMPDIR")), "all");
        String mutated = Files.write(top.resolve(Path.of(file).getFileName()), text).toString();
        int first = project.sources.get(file).unit;
        Map<Integer, String> outputs = new HashMap<>();
        for (int number = first; number < project.units.size(); number++) {
            Unit unit = project.units.get(number);
            List<String> classPath = new ArrayList<>();
            for (String entry : unit.classPath()) {
                unitsIn.getOrDefault(entry, Set.of()).stream().filter(outputs::containsKey).forEach(above -> classPath.add(outputs.get(above)));
                classPath.add(entry);
            }
            if (number > first && classPath.size() == unit.classPath().size() && unit.option("--module-path") == null) {
                continue;
            }
            Path output = Files.createDirectory(top.resolve("classes" + number));
            outputs.put(number, output.toString());
            List<String> arguments = unit.optionsWith(classPath, output.toString(), output.toString());
            unit.sources().forEach(path -> arguments.add(path.equals(file) ? mutated : path));
            ByteArrayOutputStream said = new ByteArrayOutputStream();
            if (unit.option("--module-path") != null || Javac.COMPILER.run(null, said, said, arguments.toArray(String[]::new)) != 0) {
                reply.unsure = "it changes a declaration that other files may need";
                return;
            }
            for (var made : ClassFiles.read(output).entrySet()) {
                String name = made.getKey();
                if (!(number == first && done.contains(name)) && !Arrays.equals(made.getValue(), project.built.get(number).get(name))) {
                    reply.add(number, name, project.probed(number, name, made.getValue()));
                }
            }
        }
    }
}
