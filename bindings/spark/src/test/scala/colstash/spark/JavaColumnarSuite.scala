package colstash.spark

final class JavaColumnarSuite extends SparkFixture {
  private def caller = new JavaCaller(spark, scratchDirectory().toString)

  test("Java persists, saves and loads records")(caller.usesRecords())
  test("Java persists, saves and loads pairs")(caller.usesPairs())
  test("Java saves and loads tables")(caller.usesTables())
}
