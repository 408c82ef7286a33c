package colstash.spark.internal;

/** What this jar was built for. */
final class Build {
  static final String SPARK = "4.1";

  private Build() {}
}
