import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintStream;
import java.nio.file.Path;

/** SignCloses KEY ORIGIN: for each line {close, dealt}, prints what TableKey gives. */
public class SignCloses {
  public static void main(String[] args) throws Exception {
    var key = new TableKey(Path.of(args[0]));
    var out = new PrintStream(System.out, true, UTF_8);
    for (String line : new String(System.in.readAllBytes(), UTF_8).split("\n")) {
      var given = new ObjectMapper().readTree(line);
      try {
        out.println(key.signClose((ObjectNode) given.get("close"), args[1], given.get("dealt")));
      } catch (IllegalArgumentException refusal) {
        out.println("\"refused\"");
      }
    }
  }
}
