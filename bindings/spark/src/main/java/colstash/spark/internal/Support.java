package colstash.spark.internal;

import colstash.spark.ColstashException;
import colstash.spark.internal.jni.NativeLibrary;

/**
 * Where this jar can run. It is Java 11 in every jar, because Scala that was compiled for another
 * Spark may fail to link before it can say why.
 */
public final class Support {
  private static volatile boolean passed;

  private Support() {}

  /** Throws, with advice, unless this jar suits this Spark and this platform. */
  public static void check() {
    if (!passed) {
      checkVersions();
      NativeLibrary.load();
      passed = true;
    }
  }

  static void checkVersions() {
    checkVersions(
        org.apache.spark.package$.MODULE$.SPARK_VERSION(),
        scala.util.Properties.versionNumberString());
  }

  static void checkVersions(String spark, String scala) {
    String running = "this is Spark " + spark + " with Scala " + scala;
    String line = lineOf(spark, scala);
    if (line == null) {
      throw new ColstashException(
          "colstash needs Spark 3.5 with Scala 2.12, or Spark 4 with Scala 2.13, but "
              + running
              + ". Use such a Spark, or remove the colstash settings");
    }
    if (!line.equals(Build.SPARK)) {
      throw new ColstashException(
          running + ", which needs " + jarFor(line) + " in the place of " + jarFor(Build.SPARK));
    }
  }

  /** The oldest Spark that takes the same jar, or null if there is no jar for it. */
  private static String lineOf(String spark, String scala) {
    if (spark.startsWith("3.5.") && scala.startsWith("2.12.")) {
      return "3.5";
    }
    if (spark.startsWith("4.") && scala.startsWith("2.13.")) {
      return spark.startsWith("4.0.") ? "4.0" : "4.1";
    }
    return null;
  }

  private static String jarFor(String line) {
    return line.equals("4.1") ? "colstash-spark.jar" : "colstash-spark-" + line + ".jar";
  }
}
