package cerebrum.run;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Arrays;

/** Takes what the tests print, for all trials, since a library keeps the stream that it first finds. */
final class Console extends OutputStream {
    private static final int MOST_BYTES = 4096;
    private static final int MOST_FRAMES = 12;
    private static final ByteArrayOutputStream PRINTED = new ByteArrayOutputStream();
    private static final StringBuilder FAILURE = new StringBuilder();

    @Override
    public void write(int one) {
        write(new byte[] {(byte) one}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int start, int length) {
        PRINTED.write(bytes, start, Math.max(0, Math.min(length, MOST_BYTES - PRINTED.size())));
    }

    static void install() {
        System.setOut(new PrintStream(new Console(), true));
        System.setErr(new PrintStream(new Console(), true));
    }

    /** Keeps why a test has failed. The message is the project's code, which a mutant may break too. */
    static void show(Throwable failure) {
        String message;
        try {
            message = failure.toString();
        } catch (RuntimeException | Error e) {
            message = failure.getClass().getName();
        }
        FAILURE.append(message, 0, Math.min(message.length(), MOST_BYTES)).append('\n');
        Arrays.stream(failure.getStackTrace()).filter(frame -> frame.getModuleName() == null && !frame.getClassName().matches("(org\\.junit|org\\.testng|cerebrum)\\..*"))
            .limit(MOST_FRAMES).forEach(frame -> FAILURE.append("\tat ").append(frame).append('\n'));
    }

    static String take() {
        String text = PRINTED.toString() + FAILURE;
        PRINTED.reset();
        FAILURE.setLength(0);
        return text;
    }
}
