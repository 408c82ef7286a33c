package colstash.spark.internal;

/** What this jar was built for. */
final class Build {
  static final String SPARK = "3.5";

  private Build() {}
}
