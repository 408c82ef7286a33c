package colstash.spark;

import colstash.spark.internal.Support;
import java.util.Arrays;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.sql.execution.columnar.InMemoryRelation$;

/**
 * For {@code spark.plugins}: makes colstash Spark's cache. It sets {@code
 * spark.sql.cache.serializer}, and adds to {@code spark.sql.extensions}.
 */
public final class Plugin implements SparkPlugin {
  private static final String SERIALIZER_KEY = "spark.sql.cache.serializer";
  private static final String SERIALIZER = "colstash.spark.CacheSerializer";
  private static final String EXTENSIONS_KEY = "spark.sql.extensions";
  private static final String EXTENSIONS = "colstash.spark.Extensions";

  /** Throws, with advice, unless this jar suits this Spark and this platform. */
  public Plugin() {
    Support.check();
  }

  @Override
  public DriverPlugin driverPlugin() {
    return new DriverPlugin() {
      // No session exists yet, and each will take these settings from the context.
      @Override
      public Map<String, String> init(SparkContext context, PluginContext unused) {
        setSerializer(context.conf());
        addExtensions(context.conf());
        forgetSerializer();
        return Map.of();
      }

      @Override
      public void shutdown() {
        forgetSerializer();
      }
    };
  }

  /** None: the driver sends executors the serializer along with their tasks. */
  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }

  private static void setSerializer(SparkConf conf) {
    String chosen = conf.get(SERIALIZER_KEY, SERIALIZER).trim();
    if (!chosen.equals(SERIALIZER)) {
      throw new ColstashException(
          String.format(
              "colstash.spark.Plugin needs to be Spark's cache serializer, but %s is %s. Remove"
                  + " that setting, or remove the plugin from spark.plugins",
              SERIALIZER_KEY, chosen));
    }
    conf.set(SERIALIZER_KEY, SERIALIZER);
  }

  private static void addExtensions(SparkConf conf) {
    String own = conf.get(EXTENSIONS_KEY, "").trim();
    if (!Arrays.asList(own.split("\\s*,\\s*")).contains(EXTENSIONS)) {
      conf.set(EXTENSIONS_KEY, own.isEmpty() ? EXTENSIONS : own + "," + EXTENSIONS);
    }
  }

  // Spark would keep the first serializer that this JVM used, through every later context.
  private static void forgetSerializer() {
    InMemoryRelation$.MODULE$.clearSerializer();
  }
}
