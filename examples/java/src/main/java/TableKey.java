import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.Signature;
import java.security.spec.NamedParameterSpec;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Signs closes with a key from `roundproof keygen`. No error quotes the private key. */
public final class TableKey {
  private static final String CONTEXT = "roundproof-event-v2\n";
  private static final byte ED25519 = 1; // The byte before a key's own 32.
  private static final Pattern KEY_FILE =
      Pattern.compile("PRIVATE\\+KEY\\+([^+]+)\\+([0-9a-f]{8})\\+([A-Za-z0-9+/]{44})");

  private final PrivateKey secret;
  private final String verifier;

  /** The file must have no passphrase: the JDK lacks the ciphers that lock one. */
  public TableKey(Path file) throws IOException, GeneralSecurityException {
    var parts = KEY_FILE.matcher(Files.readString(file).strip());
    if (!parts.matches()) {
      throw new InvalidKeyException(file + " is not a private key without a passphrase.");
    }
    String name = parts.group(1), id = parts.group(2);
    var pair = pairOf(Arrays.copyOfRange(Base64.getDecoder().decode(parts.group(3)), 1, 33));
    byte[] x509 = pair.getPublic().getEncoded(); // It ends with the 32 bytes.
    byte[] key = Arrays.copyOfRange(x509, x509.length - 33, x509.length);
    key[0] = ED25519;
    if (!id.equals(idOf(name, key))) {
      throw new InvalidKeyException(file + " is damaged: its id does not fit the rest of it.");
    }
    secret = pair.getPrivate();
    verifier = name + "+" + id + "+" + Base64.getEncoder().encodeToString(key);
  }

  /**
   * A `round_closed` as version 2. `dealt` has every place that has cards, as the table itself saw
   * them; whole `cards_dealt` events will do. The same arguments give the same signature.
   */
  public ObjectNode signClose(ObjectNode close, String origin, Iterable<? extends JsonNode> dealt)
      throws GeneralSecurityException {
    var event = close.deepCopy().put("v", 2).put("origin", origin);
    event.remove("signatures");
    var deals = event.putArray("deals");
    dealt.forEach(each -> deals.add(each.<ObjectNode>deepCopy().retain("to", "seat", "cards")));
    var signature = Signature.getInstance("Ed25519");
    signature.initSign(secret);
    signature.update((CONTEXT + CanonicalJson.of(event)).getBytes(UTF_8));
    String sig = Base64.getEncoder().encodeToString(signature.sign());
    event.putArray("signatures").addObject().put("key", verifier).put("sig", sig);
    return event;
  }

  /** The JDK works out a public key only while it makes a pair, so it is handed the seed. */
  private static KeyPair pairOf(byte[] seed) throws GeneralSecurityException {
    var generator = KeyPairGenerator.getInstance("Ed25519");
    generator.initialize(NamedParameterSpec.ED25519, new SecureRandom() {
      @Override
      public void nextBytes(byte[] bytes) {
        System.arraycopy(seed, 0, bytes, 0, seed.length);
      }
    });
    return generator.generateKeyPair();
  }

  private static String idOf(String name, byte[] key) throws GeneralSecurityException {
    var digest = MessageDigest.getInstance("SHA-256");
    digest.update((name + "\n").getBytes(UTF_8));
    return HexFormat.of().formatHex(digest.digest(key), 0, 4);
  }
}
