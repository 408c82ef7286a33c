# shellcheck shell=bash disable=SC2154  # ./dev sets $root, and builds.sh sets $python and $strict
# For ./dev: building the Spark adapter, and running its programs on Spark as it is distributed.

# The oldest and the newest that are supported, and those between them.
spark_versions=${COLSTASH_SPARK_VERSIONS:-3.5.10 4.3.0}
more_spark_versions="4.0.5 4.1.4"
# There is a jar for each of these. The last also runs on later versions.
spark_lines="3.5 4.0 4.1"
spark_target=$root/bindings/spark/target

# spark_line VERSION prints the line whose jar runs on that Spark.
spark_line() {
  case $1 in
    3.5 | 3.5.*) echo 3.5 ;;
    4.0 | 4.0.*) echo 4.0 ;;
    4.[1-9]*) echo 4.1 ;;
    *) die "there is no jar for Spark $1: it must be 3.5, or 4.0 or later" ;;
  esac
}

# jar_for VERSION prints the path of the jar for that Spark.
jar_for() {
  local line
  line=$(spark_line "$1") || return
  [[ $line == 4.1 ]] && line=
  echo "$spark_target/colstash-spark${line:+-$line}.jar"
}

# One at a time, since Maven does not lock what it downloads.
maven() {
  mkdir -p "$root/build"
  # A short run is over before the optimizing compiler has paid for itself.
  MAVEN_OPTS=${MAVEN_OPTS:--XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xss8m} \
    flock "$root/build/maven.lock" mvn --batch-mode --quiet \
    --file "$root/bindings/spark/pom.xml" "$@" >&2
}

# build_jar [VERSION] builds the jar for a Spark, and that of its tests, benchmarks and examples.
build_jar() {
  local line
  line=$(spark_line "${1:-4.1}")
  need library spark
  configure spark -DCMAKE_BUILD_TYPE=Release -DCOLSTASH_JNI=ON -DBUILD_TESTING=OFF \
    -DCOLSTASH_BENCHMARKS=OFF -DCOLSTASH_EXAMPLES=OFF -DCOLSTASH_WERROR="$strict"
  build spark colstash_jni
  say "building $(basename "$(jar_for "$line")")"
  maven --activate-profiles "spark-$line" -Dnative.skip=true package
}

# build_jars NATIVE OUT writes every line's jar to the directory OUT. The jars hold what is in
# NATIVE/jar, which has the libraries as colstash/spark/native/linux-MACHINE/libcolstash_jni.so.
build_jars() {
  need spark
  mkdir -p "$2"
  local line jar
  for line in $spark_lines; do
    jar=$(jar_for "$line")
    say "building $(basename "$jar")"
    # Maven would keep the libraries of an earlier build, in this one and in the next.
    rm -rf "$spark_target/spark-$line/classes/colstash/spark/native" "$jar"
    maven --activate-profiles "spark-$line" -Dnative.skip=true -Dnative.build="$1" \
      -Dmaven.test.skip=true package
    mv "$jar" "$2/"
    rm -rf "$spark_target/spark-$line/classes/colstash/spark/native"
  done
}

# use_spark VERSION makes SPARK_HOME that version, from Apache's own Python package, and chooses
# the jars that on_spark runs.
use_spark() {
  local packages=$root/build/spark-$1
  if [[ ! -x $packages/pyspark/bin/spark-submit ]]; then
    say "installing Spark $1"
    pip_install --no-deps --no-compile --upgrade --target "$packages" "pyspark==$1"
  fi
  export SPARK_HOME=$packages/pyspark SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_IP=127.0.0.1
  export PYSPARK_PYTHON=$python
  [[ $1 != 3.* ]] || SPARK_SCALA_VERSION=2.12
  spark_jar=$(jar_for "$1")
  spark_tests_jar=${spark_jar%.jar}-tests.jar
  spark_build=$spark_target/spark-$(spark_line "$1")
}

# on_spark [JVM_OPTION...] CLASS ARGUMENT... runs a class of the tests' jar, in a scratch directory.
on_spark() {
  local more=${spark_extra_jars:+:$spark_extra_jars} scratch=$spark_build/scratch module options=()
  for module in java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util \
    java.util.concurrent java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs \
    sun.security.action sun.util.calendar; do
    options+=("--add-opens=java.base/$module=ALL-UNNAMED")
  done
  rm -rf "$scratch" && mkdir -p "$scratch"
  (cd "$scratch" && java "${options[@]}" -Djava.io.tmpdir="$scratch" -Dcolstash.root="$root" \
    -Dcolstash.jar="$spark_jar" -Dio.netty.tryReflectionSetAccessible=true \
    -cp "$spark_jar:$spark_tests_jar:$spark_build/scalatest/*:$SPARK_HOME/jars/*$more" "$@")
}

# run_suites OPTION... runs the suites that ScalaTest's options choose.
run_suites() {
  # The quick compiler alone is given 48 MB for its code, which Spark's generated classes fill.
  on_spark -Xms2g -Xmx4g -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m \
    -XX:+UseSerialGC -XX:MetaspaceSize=512m org.scalatest.tools.Runner -oWDF \
    -R "$spark_tests_jar" "$@"
}

# test_on VERSION... runs every suite on each. Each run also tries the jars and loads the files
# that the runs before it have left.
test_on() {
  need library programs python
  install_python_package dev
  rm -rf "$spark_target/exchange"
  local version earlier=
  for version; do
    build_jar "$version"
    use_spark "$version"
    say "testing on Spark $version"
    COLSTASH_EARLIER_SPARKS=$earlier run_suites -q Suite
    earlier+=" $version"
  done
}

# look_back "VERSION..." [OPTION...] tries the jars and files of those versions on this Spark.
look_back() {
  COLSTASH_EARLIER_SPARKS=$1 run_suites -s colstash.spark.OtherVersionsSuite \
    -s colstash.spark.WrongJarSuite "${@:2}"
}

test_spark() {
  # shellcheck disable=SC2086  # a list
  test_on $spark_versions
  if [[ $spark_versions == *" "* ]]; then
    use_spark "${spark_versions%% *}"
    say "testing on Spark ${spark_versions%% *} what the later ones left"
    look_back "${spark_versions#* }"
  fi
}

test_more_spark() {
  # shellcheck disable=SC2086  # a list
  test_on $more_spark_versions
  test_on_java_11
  local version
  for version in $spark_versions; do
    build_jar "$version"
    use_spark "$version"
    say "killing an executor of a job on Spark $version"
    run_suites -s colstash.spark.internal.jobs.LostExecutorSuite
  done
}

# With the oldest Spark that is supported, since its private API changed within 3.5.
test_on_java_11() (
  build_jar 3.5
  use_spark 3.5.0
  conda_env java-11 openjdk=11
  export JAVA_HOME=$root/build/conda/java-11/lib/jvm
  PATH=$JAVA_HOME/bin:$PATH
  say "testing on Spark 3.5.0 and Java 11"
  local suite options=()
  for suite in ClusterSuite internal.rdd.{Persist,SavedRecords}Suite \
    internal.serializer.SerializerSuite internal.sql.{Cache,SavedTable}Suite; do
    options+=(-s "colstash.spark.$suite")
  done
  look_back "$more_spark_versions" "${options[@]}"
)

lint_spark() {
  need spark
  say "scalafmt (to fix: mvn -f bindings/spark spotless:apply)"
  maven spotless:check
}

bench_spark() {
  need library programs python
  install_python_package bench
  local tpch=$root/build/tpch-1 version contest
  if [[ ! -d $tpch ]]; then
    pip_install tpchgen-cli
    "$root/.venv/bin/tpchgen-cli" parquet --scale-factor 1 --output-dir "$tpch.partial"
    mv "$tpch.partial" "$tpch"
  fi
  for version in $spark_versions; do
    build_jar "$version"
    use_spark "$version"
    for contest in PersonRecords KMeansRecords PersonTables WideTable; do
      on_spark -Xmx4g "colstash.spark.bench.$contest"
    done
    on_spark -Xmx4g colstash.spark.bench.Tpch "$tpch"
  done
}
