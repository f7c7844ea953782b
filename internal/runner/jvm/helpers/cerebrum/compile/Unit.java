package cerebrum.compile;

import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** One call of javac by the build. Its options lack what the other fields give. */
record Unit(List<String> options, List<String> classPath, String output, List<String> sources) {
    /** Gives the value of an option, or null. */
    String option(String... names) {
        for (String name : names) {
            int at = options.indexOf(name);
            if (at >= 0 && at + 1 < options.size()) {
                return options.get(at + 1);
            }
        }
        return null;
    }

    List<String> optionsWith(List<String> classes, String into, String generated) {
        List<String> all = new ArrayList<>(options);
        all.addAll(List.of("-classpath", String.join(File.pathSeparator, classes), "-d", into, "-s", generated));
        return all;
    }
}
