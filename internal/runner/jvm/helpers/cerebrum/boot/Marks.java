package cerebrum.boot;

/** Where the project's code marks the lines that it runs. Each loader of the project has a copy of this class. */
public final class Marks {
    public static byte[] lines;

    private Marks() {
    }
}
