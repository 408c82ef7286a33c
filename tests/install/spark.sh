# shellcheck shell=bash disable=SC2154  # run.sh sets $root
# The jar alone, with spark-submit and with the pyspark shell.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"
# shellcheck source=scripts/spark.sh
source "$root/scripts/spark.sh"

(cd "$root" && CCACHE_BASEDIR=$root build_jar)
cp "$spark_target/colstash-spark.jar" .
jar --extract --file colstash-spark.jar colstash/spark/native META-INF
is_self_contained colstash/spark/native/*/libcolstash_jni.so
version=$(sed -n 's/^#define COLSTASH_VERSION "\(.*\)"/\1/p' "$root/include/colstash/version.h")
expect "version=$version" cat META-INF/maven/colstash/*/pom.properties
[[ -s META-INF/LICENSE && -s META-INF/NOTICE ]] || die "the jar lacks its licence or its notices"

[[ -x $python ]] || python3 -m venv "$root/.venv"
use_spark "${spark_versions##* }"
# The shell looks for its package where pip would have put it.
export PYTHONPATH=${SPARK_HOME%/pyspark}
flags=(--master "local[1]" --jars colstash-spark.jar --conf spark.ui.enabled=false
  --conf spark.log.level=ERROR
  --conf spark.memory.offHeap.enabled=true --conf spark.memory.offHeap.size=64m
  --conf spark.sql.cache.serializer=colstash.spark.CacheSerializer
  --conf spark.sql.extensions=colstash.spark.Extensions)
cat >count.py <<'END'
from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
rows = spark.range(1000).cache().count()
kept = list(spark._jsc.getPersistentRDDs().values())[0].getStorageLevel()
print(rows, "rows", "off the heap" if kept.useOffHeap() else "on the heap")
END
expect "1000 rows off the heap" "$SPARK_HOME/bin/spark-submit" "${flags[@]}" count.py
expect "1000 rows off the heap" "$SPARK_HOME/bin/pyspark" "${flags[@]}" <count.py
