import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/** Exactly once: parses each event, counts per round, and writes as many bytes as the worker. */
public class CountRounds implements Processor<byte[], byte[], byte[], byte[]> {
  private static int outputBytes;
  private final ObjectMapper json = new ObjectMapper();
  private ProcessorContext<byte[], byte[]> context;
  private KeyValueStore<String, Long> counts;

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    this.context = context;
    counts = context.getStateStore("counts");
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    try {
      String round = json.readTree(record.value()).path("round").asText();
      Long count = counts.get(round);
      counts.put(round, count == null ? 1 : count + 1);
      context.forward(record.withValue(Arrays.copyOf(record.value(), outputBytes)));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  /** Arguments: broker, source, target, application id, folder, bytes to write per event. */
  public static void main(String[] arguments) {
    outputBytes = Integer.parseInt(arguments[5]);
    Properties settings = new Properties();
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, arguments[0]);
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, arguments[3]);
    settings.put(StreamsConfig.STATE_DIR_CONFIG, arguments[4]);
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.ByteArraySerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.ByteArraySerde.class);
    settings.put(StreamsConfig.producerPrefix("batch.size"), 256 * 1024);
    var store = Stores.keyValueStoreBuilder(
        Stores.persistentKeyValueStore("counts"), Serdes.String(), Serdes.Long());
    Topology topology = new Topology()
        .addSource("events", arguments[1])
        .addProcessor("count", CountRounds::new, "events")
        .addStateStore(store.withCachingEnabled(), "count")
        .addSink("ledger", arguments[2], "count");
    new KafkaStreams(topology, settings).start();
  }
}
