# shellcheck shell=bash disable=SC2154  # ./dev sets $root, and builds.sh sets $python
# For ./dev: Spark's saves, loads and jobs on a real HDFS and a real S3 server, both on loopback.

# server_artifacts HADOOP prints what that Hadoop needs for S3A and for a cluster in one process.
server_artifacts() {
  echo "org.apache.hadoop:hadoop-aws:$1" "org.apache.hadoop:hadoop-client-minicluster:$1"
  case $1 in
    3.3.4) echo com.amazonaws:aws-java-sdk-bundle:1.12.262 junit:junit:4.13.2 ;;
    3.5.0)
      echo software.amazon.awssdk:bundle:2.35.4 \
        software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1
      ;;
    *) die "scripts/servers.sh does not list the AWS SDK that Hadoop $1 was built with" ;;
  esac
}

# Adds them to the class path of on_spark, for the Spark that is in use.
use_server_jars() {
  local api=("$SPARK_HOME"/jars/hadoop-client-api-*.jar) hadoop artifacts artifact name version
  hadoop=$(basename "${api[0]##*-}" .jar)
  artifacts=$(server_artifacts "$hadoop")
  local directory=$root/build/hadoop-$hadoop
  for artifact in $artifacts; do
    IFS=: read -r _ name version <<<"$artifact"
    if [[ ! -f $directory/$name-$version.jar ]]; then
      say "fetching $artifact"
      maven dependency:copy -Dartifact="$artifact" -DoutputDirectory="$directory"
    fi
  done
  # shellcheck disable=SC2034  # on_spark reads it
  spark_extra_jars="$directory/*"
}

# free_ports COUNT
free_ports() {
  "$python" -c 'import socket, sys
held = [socket.create_server(("127.0.0.1", 0)) for _ in range(int(sys.argv[1]))]
print(*(each.getsockname()[1] for each in held))' "$1"
}

stop_s3() {
  # It has nothing to keep, and a gentle stop takes seconds.
  kill -KILL "$s3_pid" 2>/dev/null || true
  wait "$s3_pid" 2>/dev/null || true
  rm -rf "$s3_data" "${s3_sockets[@]}"
}

# Starts SeaweedFS until this shell exits, and exports how the tests reach it.
start_s3() {
  conda_env s3 seaweedfs
  local weed=$root/build/conda/s3/bin/weed log=$root/build/s3.log ports
  read -ra ports <<<"$(free_ports 8)"
  export COLSTASH_S3_ENDPOINT=http://127.0.0.1:${ports[6]} COLSTASH_S3_BUCKET=colstash
  export COLSTASH_S3_KEY=test-key COLSTASH_S3_SECRET=test-secret AWS_EC2_METADATA_DISABLED=true
  s3_data=$(mktemp -d)
  # No option moves these.
  s3_sockets=(/tmp/seaweedfs-{"master-grpc-${ports[1]}","volume-grpc-${ports[3]}"}.sock
    /tmp/seaweedfs-{"filer-grpc-${ports[5]}","s3-grpc-${ports[7]}"}.sock)
  cat >"$s3_data/s3.json" <<END
{"identities": [{"name": "tests", "actions": ["Admin", "Read", "List", "Write"],
  "credentials": [{"accessKey": "$COLSTASH_S3_KEY", "secretKey": "$COLSTASH_S3_SECRET"}]}]}
END
  say "starting an S3 server, whose log is $log"
  env --chdir="$s3_data" "$weed" server -dir="$s3_data" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -master.telemetry=false -master.port="${ports[0]}" -master.port.grpc="${ports[1]}" \
    -master.volumeSizeLimitMB=256 -master.electionTimeout=1s \
    -volume.port="${ports[2]}" -volume.port.grpc="${ports[3]}" -volume.max=32 \
    -filer.port="${ports[4]}" -filer.port.grpc="${ports[5]}" \
    -filer.localSocket="$s3_data/filer.sock" \
    -s3 -s3.port="${ports[6]}" -s3.port.grpc="${ports[7]}" -s3.port.iceberg=0 \
    -s3.localSocket="$s3_data/s3.sock" -s3.config="$s3_data/s3.json" >"$log" 2>&1 &
  s3_pid=$!
  trap stop_s3 EXIT
  local deadline=$((SECONDS + 120))
  until (: <>"/dev/tcp/127.0.0.1/${ports[6]}") 2>/dev/null; do
    if ! kill -0 "$s3_pid" 2>/dev/null || ((SECONDS > deadline)); then
      die "the S3 server did not start: see $log"
    fi
    sleep 0.5
  done
  timeout 60 "$weed" shell -master="127.0.0.1:${ports[0]}.${ports[1]}" \
    -filer="127.0.0.1:${ports[4]}.${ports[5]}" >>"$log" 2>&1 \
    <<<"s3.bucket.create -name $COLSTASH_S3_BUCKET" || die "no bucket could be made: see $log"
}

test_more_servers() {
  need library programs python
  install_python_package dev
  start_s3
  local version
  for version in $spark_versions; do
    build_jar "$version"
    use_spark "$version"
    use_server_jars
    say "testing HDFS and S3 on Spark $version"
    run_suites -s colstash.spark.servers.OnHdfs -s colstash.spark.servers.OnS3
  done
}
