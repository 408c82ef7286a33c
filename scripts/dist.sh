# shellcheck shell=bash disable=SC2154  # ./dev sets $root, and toolchains.sh sets $tools and $toolchain
# For ./dev: the wheels and jars that load on x86_64 and aarch64, with glibc 2.28 or later.

dist_machines="x86_64 aarch64"
# The extension uses more than Python's stable ABI, so each of these has wheels of its own.
dist_pythons=${COLSTASH_PYTHON_VERSIONS:-3.10 3.11 3.12 3.13 3.14}

# use_python MACHINE VERSION sets $python_prefix to conda-forge's Python for that machine.
use_python() {
  local -A platforms=([x86_64]=linux-64 [aarch64]=linux-aarch64)
  # The solver cannot see the glibc of a machine other than this one.
  CONDA_OVERRIDE_GLIBC=2.28 conda_env "python-$2-$1" --platform="${platforms[$1]}" --no-pyc \
    "python=$2" pip
  python_prefix=$root/build/conda/python-$2-$1
}

# check_portable FILE PATTERN fails unless a shared object loads wherever a manylinux_2_28 wheel
# does, and exports only names that match the pattern.
check_portable() {
  local found newest
  found=$(readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' |
    grep -Ev '^(lib(c|m|dl|pthread|rt|gcc_s)\.so|ld-linux)' || true)
  [[ -z $found ]] || die "$1 needs $found"
  found=$(readelf --dynamic "$1" | grep -E 'RPATH|RUNPATH' || true)
  [[ -z $found ]] || die "$1 has a run path: $found"
  for newest in GLIBC_2.28 GCC_7.0.0; do
    found=$(readelf --version-info "$1" | grep -o "\<${newest%_*}_[A-Z0-9_.]*" | sort -V | tail -1)
    printf '%s\n' "$found" "$newest" | sort -CV || die "$1 needs $found, which is later than $newest"
  done
  # Libraries compiled for a later glibc could leave its new functions undefined, with no version.
  found=$(nm --dynamic --undefined-only "$1" | awk '$1 == "U" && $2 !~ /@|^_?Py/ { print $2 }')
  [[ -z $found ]] || die "$1 uses what glibc 2.28 lacks: $found"
  found=$(nm --dynamic --defined-only --format=just-symbols "$1" | grep -Ev "$2" || true)
  [[ -z $found ]] || die "$1 exports more than it should: $found"
}

# build_jni MACHINE DIRECTORY puts the machine's library where build_jars looks for it.
build_jni() {
  local library=jar/colstash/spark/native/linux-$1/libcolstash_jni.so
  configure_portable "$1" -DBUILD_TESTING=OFF
  build "$1" colstash_jni
  mkdir -p "$2/${library%/*}"
  "$tools-strip" --strip-unneeded -o "$2/$library" "$root/build/$1/$library"
  check_portable "$2/$library" '^Java_'
}

# audit_wheel ENVIRONMENT MACHINE WHEEL fails unless auditwheel allows it manylinux_2_28, or an older
# tag. `auditwheel repair` takes a tag only for the machine that it runs on.
audit_wheel() {
  local report
  report=$("$1/bin/auditwheel" show --json "$3" 2>&1) || die "auditwheel failed: $report"
  if [[ ! $report =~ \"overall_tag\":\ \"manylinux_2_([0-9]+)_$2\" ]] || ((BASH_REMATCH[1] > 28)); then
    die "auditwheel does not allow $3 the tag manylinux_2_28_$2: $report"
  fi
}

# build_wheel MACHINE VERSION DIRECTORY writes a wheel there, which holds the jars that are there.
# The core has the flags of build/MACHINE, so ccache supplies it.
build_wheel() {
  local folder=$root/build/wheel-$2-$1 builder=$root/build/wheel-tools-$2 option settings=()
  use_python x86_64 "$2"
  if [[ ! -x $builder/bin/wheel ]]; then
    "$python_prefix/bin/python" -m venv "$builder"
    python=$builder/bin/python pip_install nanobind scikit-build-core 'auditwheel>=6.8' wheel
  fi
  use_python "$1" "$2"
  use_toolchain "$1"
  for option in "${toolchain[@]}" -DCMAKE_CXX_COMPILER_LAUNCHER="$(launcher)" -DCOLSTASH_JARS="$3" \
    -DPython_INCLUDE_DIR="$python_prefix/include/python$2"; do
    settings+=(--config-settings="cmake.define.${option#-D}")
  done
  say "building the wheel for Python $2 on $1"
  rm -rf "$folder/unchecked"
  _PYTHON_HOST_PLATFORM=linux-$1 SETUPTOOLS_EXT_SUFFIX=.cpython-${2/./}-$1-linux-gnu.so \
    CMAKE_BUILD_PARALLEL_LEVEL=$jobs "$builder/bin/pip" wheel --quiet --disable-pip-version-check \
    --no-deps --no-build-isolation --wheel-dir "$folder/unchecked" \
    --config-settings=build-dir="$folder" "${settings[@]}" "$root" >&2
  check_portable "$folder"/bindings/python/_native.*.so '^PyInit__native$'
  audit_wheel "$builder" "$1" "$folder"/unchecked/*.whl
  "$builder/bin/wheel" tags --remove --platform-tag "manylinux_2_28_$1" "$folder"/unchecked/*.whl >/dev/null
  mv "$folder"/unchecked/*.whl "$3/"
}

# dist/ is replaced only by a whole set.
dist() {
  need library spark
  local native=$root/build/dist-native out=$root/build/dist machine version
  rm -rf "$native" "$out"
  for machine in $dist_machines; do
    build_jni "$machine" "$native"
  done
  build_jars "$native" "$out"
  for version in $dist_pythons; do
    for machine in $dist_machines; do
      build_wheel "$machine" "$version" "$out"
    done
  done
  rm -rf "$root/dist"
  mv "$out" "$root/dist"
  (cd "$root" && du --human-readable dist/*)
}
