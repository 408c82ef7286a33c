# shellcheck shell=bash disable=SC2154  # ./dev sets $root, and packages.sh sets $clang_suffix
# For ./dev: the builds under build/, and the Python environment in .venv/.

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}
python=$root/.venv/bin/python
# A compiler newer than ours may warn of more, and that must not stop a user's first run.
strict=$([[ ${CI:-} == true ]] && echo ON || echo OFF)
# For the checks to which a kernel is the same code on every CPU.
one_simd_target=-DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC

# What ccache needs in order to cache code that uses precompiled headers.
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
# So that objects are found again in another checkout, and in the copies that install-check builds.
export CCACHE_BASEDIR=$root

launcher() {
  command -v ccache || true
}

# configure NAME OPTION...
configure() {
  cmake -S "$root" -B "$root/build/$1" -G Ninja --log-level=WARNING -DCOLSTASH_FETCH_HIGHWAY=ON \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(launcher)" "${@:2}" >/dev/null
}

# build NAME TARGET...
build() {
  say "building $1"
  cmake --build "$root/build/$1" --parallel "$jobs" --target "${@:2}" >&2
}

# configure_release ON|OFF, for whether to build the tests.
configure_release() {
  configure release -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING="$1" -DCOLSTASH_PRECOMPILE=ON \
    -DCOLSTASH_WERROR="$strict"
}

configure_with_clang() {
  configure "$@" -DCMAKE_BUILD_TYPE=Debug -DCOLSTASH_WERROR=ON \
    -DCMAKE_C_COMPILER="clang$clang_suffix" -DCMAKE_CXX_COMPILER="clang++$clang_suffix"
}

# configure_sanitized NAME SANITIZERS OPTION...
configure_sanitized() {
  configure_with_clang "$1" -DCOLSTASH_SANITIZE="$2" -DCOLSTASH_BENCHMARKS=OFF \
    -DCOLSTASH_PRECOMPILE=ON -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1 -D_GLIBCXX_ASSERTIONS" "${@:3}"
}

# Never built: it only tells clang-tidy how each file is compiled.
configure_lint() {
  configure_with_clang lint "$one_simd_target" -DCOLSTASH_FUZZ=ON -DCOLSTASH_JNI=ON \
    -DCOLSTASH_PYTHON=ON -DPython_EXECUTABLE="$python"
}

# Prints the project's files, relative to the root. A source archive has no git to ask.
source_files() {
  (cd "$root" && find . \( -path './build*' -o -path ./dist -o -name __pycache__ \
    -o -path ./bindings/spark/target -o -type d -name '.?*' ! -name .ci \) -prune -o -type f -print | cut -c3- | sort)
}

pip_install() {
  "$python" -m pip install --quiet --disable-pip-version-check "$@" >&2
}

# install_python_package EXTRA installs colstash as a user would, unless nothing has changed. The
# core is compiled with the flags of the release build, so whichever is second finds it in ccache.
install_python_package() {
  local stamp=$root/.venv/colstash-$1.stamp inputs
  inputs=$(source_files | grep -E '^(src|include|bindings/(c|python)|tools|cmake)/|^(CMakeLists.txt|pyproject.toml)$' |
    grep -v '^bindings/python/tests/' | (cd "$root" && tr '\n' '\0' | xargs -0 cksum) | cksum)
  if [[ -f $stamp && $(<"$stamp") == "$inputs" ]]; then
    return
  fi
  say "installing the Python package into .venv"
  [[ -x $root/.venv/bin/pip ]] || python3 -m venv "$root/.venv"
  rm -f "$root"/.venv/colstash-*.stamp
  pip_install nanobind scikit-build-core
  # pip would call the same compiler g++, and ccache tells compilers apart by name.
  CXX=${CXX:-c++} pip_install --no-build-isolation "${root}[$1]" \
    --config-settings=build-dir="$root/build/python" \
    --config-settings=cmake.define.CMAKE_CXX_COMPILER_LAUNCHER="$(launcher)" \
    --config-settings=cmake.define.COLSTASH_WERROR="$strict"
  echo "$inputs" >"$stamp"
}
