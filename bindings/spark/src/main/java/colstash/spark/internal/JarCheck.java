package colstash.spark.internal;

import org.apache.spark.sql.sources.DataSourceRegister;

/**
 * Listed before the data source. Spark builds every listed class to look up any format, and that of
 * a jar for another Scala would fail to link without saying why.
 */
public final class JarCheck implements DataSourceRegister {
  @Override
  public String shortName() {
    Support.checkVersions();
    return JarCheck.class.getName();
  }
}
