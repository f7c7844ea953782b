package cerebrum.wire;

import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.FileWriter;
import java.io.IOException;
import java.io.Writer;
import java.nio.charset.StandardCharsets;

/** The two named pipes on which a helper is asked and answers, in JSON Lines. */
public final class Pipes {
    private final Gson gson = new Gson();
    private final BufferedReader requests;
    private final Writer replies;

    public Pipes() throws IOException {
        String dir = System.getenv("CEREBRUM_PIPES");
        requests = new BufferedReader(new FileReader(dir + "/requests", StandardCharsets.UTF_8));
        replies = new FileWriter(dir + "/replies", StandardCharsets.UTF_8);
    }

    /** Waits for a request. If none can come, it ends the process without the hooks that tests have left. */
    public <T> T next(Class<T> type) throws IOException {
        String line = requests.readLine();
        if (line == null) {
            Runtime.getRuntime().halt(0);
        }
        return gson.fromJson(line, type);
    }

    public void reply(Object reply) throws IOException {
        replies.write(gson.toJson(reply) + "\n");
        replies.flush();
    }

    /** Ends the process with a reason that the user is shown. */
    public static void refuse(String why) {
        System.err.println("\ncerebrum-unfit: " + why);
        Runtime.getRuntime().halt(1);
    }
}
