package colstash.spark;

import java.io.File;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Uses a Job as a Java program does, for JobSuite. */
public final class JavaJobCaller {
  private final SparkSession spark;
  private final String directory;
  private int calls = 0;

  public JavaJobCaller(SparkSession spark, String directory) {
    this.spark = spark;
    this.directory = directory;
  }

  public void resumes() {
    for (boolean succeeds : List.of(false, true)) {
      try (Job job = Job.open(spark, directory, "java")) {
        Dataset<Row> all = job.stage("all", () -> counted(spark.range(10)));
        Dataset<Row> odd =
            job.stage("odd", "1", List.of(all), () -> counted(all.where("id % 2 = 1")));
        check(odd.count() == 5 && calls == 2 && job.whyComputed("odd").isEmpty() == succeeds);
        if (succeeds) {
          job.succeed();
        }
      }
      check(new File(directory, "java").exists() != succeeds);
    }
  }

  private <T> Dataset<T> counted(Dataset<T> rows) {
    calls++;
    return rows;
  }

  private static void check(boolean condition) {
    if (!condition) {
      throw new AssertionError();
    }
  }
}
