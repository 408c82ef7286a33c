package colstash.spark.internal.rdd;

import java.io.Serializable;

/** The kinds of class that only Java declares. */
public final class JavaSamples {
  private JavaSamples() {}

  public record Point(int x, String label, char mark) implements Serializable {}

  public enum Suit {
    CLUBS,
    HEARTS {
      @Override
      public String toString() {
        return "red";
      }
    }
  }

  public static Point point(int x, String label) {
    return new Point(x, label, 'p');
  }
}
