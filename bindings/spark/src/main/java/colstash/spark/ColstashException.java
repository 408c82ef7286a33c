package colstash.spark;

/** Every failure that colstash itself reports. The message names the cause. */
public class ColstashException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public ColstashException(String message) {
    super(message);
  }

  public ColstashException(String message, Throwable cause) {
    super(message, cause);
  }
}
