package cerebrum.wire;

/** A class that a mutant changes or adds, with its probes. Its unit is the number of a compilation, and its bytes are in Base64. */
public record Changed(int unit, String name, String bytes) {
}
