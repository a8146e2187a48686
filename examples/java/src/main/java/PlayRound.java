import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Publishes one round and prints its wallet instructions. With a worker running, and a pit that has
 * the default rules (examples/game_server.py leaves one, named "example"), in examples/java:
 *
 * <pre>mvn -q && java -cp 'target/classes:target/dependency/*' PlayRound localhost:9092 example</pre>
 *
 * Where closes must be signed, add -Dkey=FILE and -Dorigin=NAME. -Dround=ID names the round.
 */
public record PlayRound(String kafka, String pit, String prefix, String round) {
  static final ObjectMapper JSON = new ObjectMapper();
  static final String EVENTS = """
      [{"type": "round_opened", "table": "T1"},
       {"type": "bet_placed", "player": "ann", "bet": "ante", "amount": 1000, "seat": 1},
       {"type": "bet_placed", "player": "ann", "bet": "bonus", "amount": 500},
       {"type": "betting_closed"},
       {"type": "bet_placed", "player": "bob", "bet": "ante", "amount": 700, "seat": 2},
       {"type": "cards_dealt", "to": "seat", "seat": 1, "cards": ["Ah", "Ad"]},
       {"type": "bet_placed", "player": "ann", "bet": "flop", "amount": 2000},
       {"type": "cards_dealt", "to": "flop", "cards": ["2c", "7d", "9h"]},
       {"type": "cards_dealt", "to": "turn", "cards": ["Js"]},
       {"type": "cards_dealt", "to": "river", "cards": ["4c"]},
       {"type": "cards_dealt", "to": "dealer", "cards": ["Kc", "3d"]},
       {"type": "round_closed"}]"""; // Bob's ante comes too late, so it is refunded.

  public static void main(String[] args) throws Exception {
    if (args.length < 2 || args.length > 3) stop("Usage: PlayRound HOST:PORT PIT [PREFIX]");
    String keyFile = System.getProperty("key"), origin = System.getProperty("origin");
    if ((keyFile == null) != (origin == null)) stop("Give both -Dkey and -Dorigin, or neither.");
    var key = keyFile == null ? null : new TableKey(Path.of(keyFile));
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    var prefix = args.length == 3 ? args[2] : "roundproof";
    var round = System.getProperty("round", "round-" + UUID.randomUUID());
    var play = new PlayRound(args[0], args[1], prefix, round);
    play.readInstructions(play.publish(key, origin));
  }

  static void stop(String message) {
    System.err.println(message);
    System.exit(2);
  }

  /** Whoever could guess an event's or a debit's id could use it up first. */
  static String randomId() {
    return UUID.randomUUID().toString();
  }

  /** Returns the pit's partition, which has the same number in all four topics. */
  int publish(TableKey key, String origin) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", kafka, "acks", "all", "enable.idempotence", true);
    var text = new StringSerializer();
    try (var producer = new KafkaProducer<>(settings, text, text)) {
      int partition = -1;
      List<JsonNode> dealt = new ArrayList<>();
      for (JsonNode fields : JSON.readTree(EVENTS)) {
        // A real server saves each event first, and after a crash publishes it again unchanged.
        var event = ((ObjectNode) fields).put("v", 1).put("id", randomId());
        event.put("pit", pit).put("round", round).put("at", Instant.now().toString());
        if (event.has("bet")) { // `debit` is the wallet's id for the stake, which it took already.
          event.put("operator", "acme").put("currency", "USD").put("debit", randomId());
        }
        String type = event.get("type").asText();
        if (type.equals("cards_dealt")) dealt.add(event);
        if (type.equals("round_closed") && key != null) event = key.signClose(event, origin, dealt);
        var record = new ProducerRecord<>(prefix + ".events", pit, event.toString());
        partition = producer.send(record).get().partition();
      }
      return partition;
    }
  }

  void readInstructions(int partition) throws Exception {
    // Kafka's default, read_uncommitted, would also show payouts that a crashed worker took back.
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", kafka, "isolation.level", "read_committed",
        "auto.offset.reset", "earliest", "enable.auto.commit", false);
    var text = new StringDeserializer();
    try (var consumer = new KafkaConsumer<>(settings, text, text)) {
      consumer.assign(List.of(new TopicPartition(prefix + ".wallet", partition)));
      for (var end = Instant.now().plusSeconds(60); Instant.now().isBefore(end); ) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          JsonNode paid = JSON.readTree(record.value());
          if (!pit.equals(record.key()) || !round.equals(paid.get("round").asText())) continue;
          // A wallet adds `amount`, a long in minor units, once per `id` and whatever the `kind`.
          String kind = paid.get("kind").asText();
          System.out.printf("%s %s %s %s %s%n", paid.get("id").asText(), kind,
              paid.get("player").asText(), paid.get("amount").longValue(),
              paid.get("currency").asText());
          if (kind.equals("settlement")) return; // Ann is the round's only player.
        }
      }
      throw new TimeoutException("No settlement came: is a worker running, and has the pit rules?"
          + " If its tables have keys, the close must be signed by that of T1.");
    }
  }
}
