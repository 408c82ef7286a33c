package colstash.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;

/** A user's plugin, for ConfigureSuite. It notes in a system property that Spark started it. */
public final class OwnPlugin implements SparkPlugin {
  @Override
  public DriverPlugin driverPlugin() {
    System.setProperty(OwnPlugin.class.getName(), "started");
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return null;
  }
}
