import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/** RFC 8785, for what a signed event may hold. That is short, since every number is an integer. */
final class CanonicalJson {
  static final long LARGEST_INTEGER = (1L << 53) - 1;

  static String of(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT -> object(value);
      case ARRAY -> array(value);
      case STRING -> string(value.textValue());
      case NUMBER -> integer(value);
      case BOOLEAN, NULL -> value.asText();
      default -> throw new IllegalArgumentException("Not plain JSON: " + value.getNodeType());
    };
  }

  private static String object(JsonNode object) {
    Map<String, JsonNode> sorted = new TreeMap<>(); // By UTF-16 code units, as the RFC asks.
    object.properties().forEach(field -> sorted.put(field.getKey(), field.getValue()));
    var text = new StringJoiner(",", "{", "}");
    sorted.forEach((name, value) -> text.add(string(name) + ":" + of(value)));
    return text.toString();
  }

  private static String array(JsonNode array) {
    var text = new StringJoiner(",", "[", "]");
    array.forEach(item -> text.add(of(item)));
    return text.toString();
  }

  /** Jackson's own would not do: it writes the digits of an escape in upper case. */
  private static String string(String value) {
    var text = new StringBuilder("\"");
    for (int point : value.codePoints().toArray()) {
      if (Character.getType(point) == Character.SURROGATE) { // UTF-8 would make a `?` of it.
        throw new IllegalArgumentException("A string holds half of a character.");
      }
      text.append(switch (point) {
        case '"' -> "\\\"";
        case '\\' -> "\\\\";
        case '\b' -> "\\b";
        case '\t' -> "\\t";
        case '\n' -> "\\n";
        case '\f' -> "\\f";
        case '\r' -> "\\r";
        default -> point < ' ' ? "\\u%04x".formatted(point) : Character.toString(point);
      });
    }
    return text.append('"').toString();
  }

  private static String integer(JsonNode number) {
    boolean isLong = number.isIntegralNumber() && number.canConvertToLong();
    if (!isLong || number.longValue() < -LARGEST_INTEGER || number.longValue() > LARGEST_INTEGER) {
      throw new IllegalArgumentException("Not an integer that can be signed: " + number);
    }
    return Long.toString(number.longValue());
  }
}
