# shellcheck shell=bash disable=SC2154  # run.sh sets $root
# What ./dev dist has built. Each wheel runs with glibc 2.28 and loads what the other machine saved,
# and each jar's libraries load in a JVM. aarch64 is emulated.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"
# shellcheck source=scripts/toolchains.sh
source "$root/scripts/toolchains.sh"
# shellcheck source=scripts/dist.sh
source "$root/scripts/dist.sh"

[[ -d $root/dist ]] || die "there is nothing to check: run ./dev dist first"
need spark arm
use_toolchain x86_64

# with_old_glibc MACHINE PROGRAM ARGUMENT...
with_old_glibc() {
  local sysroot=$compilers/$1-conda-linux-gnu/sysroot emulator=()
  [[ $1 == x86_64 ]] || emulator=(qemu-aarch64)
  # pyarrow needs a C++ library, and the system's needs the system's glibc.
  "${emulator[@]}" "$sysroot/lib64/ld-2.28.so" \
    --library-path "$sysroot/lib64:$python_prefix/lib:$(cxx_runtime "$1")" "${@:2}"
}

for version in $dist_pythons; do
  use_python x86_64 "$version"
  pip=("$python_prefix/bin/python" -m pip --quiet --disable-pip-version-check)
  saved=()
  for machine in $dist_machines; do
    name=$version-$machine
    say "checking the wheel for Python $version on $machine"
    "${pip[@]}" install --root-user-action=ignore --no-compile --target "$name" --only-binary :all: \
      --platform "manylinux_2_28_$machine" "$root"/dist/*-"cp${version/./}"-*_"$machine".whl
    use_python "$machine" "$version"
    saved=("$name.stash" "${saved[@]}")
    PYTHONPATH=$name expect "20000 rows and 3 jars on $machine with glibc 2.28" with_old_glibc \
      "$machine" "$python_prefix/bin/python$version" "$root/tests/install/dist/exchange.py" "${saved[@]}"
    expect "id-19999," with_old_glibc "$machine" "$name/bin/block-dump" "${saved[-1]}" --format csv
  done
  diff --recursive "${saved[@]}" || die "the two machines saved different files"
done

unpack_debian java-aarch64 arm64 default-jre-headless
arm_java=(qemu-aarch64 -L "$root/build/debian/java-aarch64"
  "$root/build/debian/java-aarch64/usr/lib/jvm/default-java/bin/java")
manifest=$root/tests/golden/version-1/records/manifest
# shellcheck source=scripts/spark.sh
source "$root/scripts/spark.sh"
[[ -x $python ]] || python3 -m venv "$root/.venv"
for line in $spark_lines; do
  jar=$root/dist/$(basename "$(jar_for "$line")")
  say "checking ${jar##*/}"
  # For its Scala library, which is the same for all of Spark 4.
  use_spark "$([[ $line == 3.5 ]] && echo "${spark_versions%% *}" || echo "${spark_versions##* }")"
  classes="$PWD:$jar:$SPARK_HOME/jars/*"
  javac -proc:none -cp "$classes" -d . "$root/tests/install/dist/ReadManifest.java"
  reading=(-cp "$classes" colstash.spark.internal.jni.ReadManifest "$manifest")
  expect "read and refused on amd64" java "${reading[@]}"
  expect "read and refused on aarch64" "${arm_java[@]}" "${reading[@]}"
  expect META-INF/NOTICE jar --list --file "$jar"
done
