package cerebrum.wire;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Reads and writes the classes of a directory or a jar, by names such as "shop/Cart". */
public final class ClassFiles {
    private static final String SUFFIX = ".class";

    private ClassFiles() {
    }

    public static Map<String, byte[]> read(Path entry) throws IOException {
        if (Files.isRegularFile(entry)) {
            try (FileSystem jar = FileSystems.newFileSystem(entry)) {
                return read(jar.getPath("/"));
            }
        }
        Map<String, byte[]> classes = new TreeMap<>();
        try (Stream<Path> files = Files.exists(entry) ? Files.walk(entry) : Stream.empty()) {
            for (Path file : files.toList()) {
                String name = entry.relativize(file).toString();
                if (name.endsWith(SUFFIX) && !name.startsWith("META-INF/") && !"module-info.class".equals(name)) {
                    classes.put(name.substring(0, name.length() - SUFFIX.length()), Files.readAllBytes(file));
                }
            }
        }
        return classes;
    }

    public static void write(Path dir, String name, byte[] bytes) throws IOException {
        Path file = dir.resolve(name + SUFFIX);
        Files.createDirectories(file.getParent());
        Files.write(file, bytes);
    }
}
