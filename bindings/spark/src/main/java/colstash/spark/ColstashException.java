package colstash.spark;

/** Every failure that colstash itself reports. The message names the cause. */
public final class ColstashException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private int code; // The native side sets it too.

  /** A failure that colstash found itself. */
  public ColstashException(String message) {
    super(message);
  }

  /** A failure that {@code cause} led to. */
  public ColstashException(String message, Throwable cause) {
    super(message, cause);
  }

  /** A failure of a known kind. {@code cause} may be null. */
  public ColstashException(int code, String message, Throwable cause) {
    super(message, cause);
    this.code = code;
  }

  /** The number that the C API gives this kind of failure, or 0. */
  public int code() {
    return code;
  }
}
