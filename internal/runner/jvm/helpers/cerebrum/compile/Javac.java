package cerebrum.compile;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringWriter;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;
import javax.annotation.processing.Processor;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Compiles one file of a unit at a time, in memory, against the classes of the others. */
final class Javac {
    static final JavaCompiler COMPILER = ToolProvider.getSystemJavaCompiler();

    /** Has the first error, or else null. */
    record Result(Map<String, byte[]> classes, String error, String output) {
    }

    private final List<String> options;
    private final Charset encoding;
    private final StandardJavaFileManager files;
    /** It is kept, since Lombok takes a second to load. */
    private final ClassLoader processorPath;
    private final List<Class<? extends Processor>> processors = new ArrayList<>();

    Javac(Unit unit, Path generated) throws IOException, ClassNotFoundException {
        List<String> classPath = new ArrayList<>(unit.classPath());
        classPath.add(0, unit.output());
        options = unit.optionsWith(classPath, unit.output(), Files.createDirectories(generated).toString());
        options.add("-implicit:none");
        encoding = unit.option("-encoding") == null ? Charset.defaultCharset() : Charset.forName(unit.option("-encoding"));
        files = COMPILER.getStandardFileManager(null, Locale.ROOT, encoding);
        String named = unit.option("-processorpath", "--processor-path", "--processor-module-path");
        List<URL> urls = new ArrayList<>();
        for (String entry : named == null ? unit.classPath() : List.of(named.split(File.pathSeparator))) {
            urls.add(Path.of(entry).toUri().toURL());
        }
        processorPath = new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getSystemClassLoader());
        if (unit.option("-processor") != null) {
            for (String name : unit.option("-processor").split(",")) {
                processors.add(processorPath.loadClass(name).asSubclass(Processor.class));
            }
        } else if (!options.contains("-proc:none")) {
            ServiceLoader.load(Processor.class, processorPath).stream().forEach(provider -> processors.add(provider.type()));
        }
        if (processors.isEmpty() && !options.contains("-proc:full")) {
            options.add("-proc:none");
        }
    }

    /** Lombok changes only the file that it is given. Other processors write files, from the declarations of any. */
    boolean generatesFiles() {
        return processors.stream().anyMatch(type -> !type.getName().startsWith("lombok."));
    }

    Result compile(Path source, byte[] text) {
        JavaFileObject input = new SimpleJavaFileObject(source.toUri(), JavaFileObject.Kind.SOURCE) {
            @Override
            public CharSequence getCharContent(boolean lenient) {
                return new String(text, encoding);
            }
        };
        Output output = new Output();
        DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
        StringWriter printed = new StringWriter();
        if (COMPILER.getTask(printed, output, said, options, null, List.of(input)).call()) {
            return new Result(output.classes, null, null);
        }
        said.getDiagnostics().forEach(diagnostic -> printed.append(diagnostic.toString()).append('\n'));
        // Under -Werror the error has no place, and a warning says more.
        String error = said.getDiagnostics().stream()
            .min(Comparator.comparing((Diagnostic<?> d) -> d.getLineNumber() <= 0).thenComparing(Diagnostic::getKind))
            .map(d -> d.getMessage(Locale.ROOT)).orElse(printed.toString());
        return new Result(null, error.lines().findFirst().orElse("javac fails"), printed.toString());
    }

    /** Keeps all that is written away from the unit's own output. */
    private final class Output extends ForwardingJavaFileManager<JavaFileManager> {
        private final Map<String, byte[]> classes = new TreeMap<>();

        Output() {
            super(files);
        }

        @Override
        public ClassLoader getClassLoader(Location location) {
            // It has no close method for javac to call.
            return new ClassLoader(processorPath) { };
        }

        @Override
        public FileObject getFileForOutput(Location location, String pkg, String name, FileObject sibling) throws IOException {
            return super.getFileForOutput(StandardLocation.SOURCE_OUTPUT, pkg, name, sibling);
        }

        @Override
        public JavaFileObject getJavaFileForOutput(Location location, String name, JavaFileObject.Kind kind, FileObject sibling) throws IOException {
            if (kind != JavaFileObject.Kind.CLASS) {
                return super.getJavaFileForOutput(location, name, kind, sibling);
            }
            String path = name.replace('.', '/');
            return new SimpleJavaFileObject(URI.create("memory:///" + path + kind.extension), kind) {
                @Override
                public OutputStream openOutputStream() {
                    return new ByteArrayOutputStream() {
                        @Override
                        public void close() {
                            classes.put(path, toByteArray());
                        }
                    };
                }
            };
        }
    }
}
