package colstash.spark;

import static colstash.spark.JavaColumnar.hasColumnar;
import static colstash.spark.JavaColumnar.loadColumnar;
import static colstash.spark.JavaColumnar.persistColumnar;
import static colstash.spark.JavaColumnar.saveColumnar;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.StorageLevels;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Calls JavaColumnar as a Java program does, for JavaColumnarSuite. */
final class JavaCaller {
  record Person(String id, int age) implements Serializable {}

  private static final List<Person> PEOPLE = List.of(new Person("a", 30), new Person("b", 41));

  private final SparkSession session;
  private final JavaSparkContext context;
  private final String path;

  JavaCaller(SparkSession session, String path) {
    this.session = session;
    this.context = new JavaSparkContext(session.sparkContext());
    this.path = path;
  }

  void usesRecords() {
    JavaRDD<Person> people = persistColumnar(context.parallelize(PEOPLE));
    expect(PEOPLE, people.collect());
    expect(true, people.getStorageLevel().useOffHeap());
    JavaRDD<Person> onDisk = persistColumnar(context.parallelize(PEOPLE), StorageLevels.DISK_ONLY);
    expect(StorageLevels.DISK_ONLY, onDisk.getStorageLevel());

    expect(false, hasColumnar(context, path));
    saveColumnar(people, path);
    expect(true, hasColumnar(context, path));
    expect(PEOPLE, loadColumnar(context, path, Person.class).collect());
  }

  void usesPairs() {
    JavaPairRDD<String, Person> byId =
        context.parallelize(PEOPLE).keyBy(Person::id).partitionBy(new HashPartitioner(2));
    JavaPairRDD<String, Person> pairs = persistColumnar(byId);
    expect(byId.partitioner(), pairs.partitioner());
    expect(List.of(PEOPLE.get(1)), pairs.lookup("b"));
    expect(true, pairs.getStorageLevel().useOffHeap());
    expect(false, persistColumnar(byId, StorageLevels.DISK_ONLY).getStorageLevel().useMemory());

    saveColumnar(pairs, path);
    expect(byId.collect(), loadColumnar(context, path, Tuple2.class).collect());
  }

  void usesTables() {
    expect(false, hasColumnar(session, path));
    saveColumnar(session.range(0, 3), path);
    expect(true, hasColumnar(session, path));
    expect(List.of(0L, 1L, 2L), loadColumnar(session, path).as(Encoders.LONG()).collectAsList());
  }

  private static void expect(Object expected, Object actual) {
    if (!expected.equals(actual)) {
      throw new AssertionError("expected " + expected + ", but got " + actual);
    }
  }
}
