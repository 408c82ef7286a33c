package colstash.spark;

/** Every failure that colstash itself reports. The message names the cause. */
public final class ColstashException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** A failure that colstash found itself. */
  public ColstashException(String message) {
    super(message);
  }

  /** A failure that {@code cause} led to. */
  public ColstashException(String message, Throwable cause) {
    super(message, cause);
  }
}
