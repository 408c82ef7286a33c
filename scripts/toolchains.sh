# shellcheck shell=bash disable=SC2154  # ./dev sets $root, and builds.sh sets $strict
# For ./dev: building for x86_64 and aarch64 against glibc 2.28. The compilers are conda-forge's and
# the libraries Debian's. Both architectures get the same versions, and so write the same bytes.

compilers=$root/build/conda/compilers

# unpack_debian NAME ARCHITECTURE PACKAGE... unpacks packages, and all that they depend on, into
# build/debian/NAME. The system's own packages and lists stay as they are.
unpack_debian() {
  local prefix=$root/build/debian/$1 archive
  if [[ -f $prefix/.packages && $(<"$prefix/.packages") == "${*:2}" ]]; then
    return
  fi
  have apt-get || die "this takes its libraries from Debian's packages: run it on Debian"
  say "unpacking for $2: ${*:3}"
  rm -rf "$prefix"
  mkdir -p "$prefix"/.apt/{lists,archives}/partial
  touch "$prefix/.apt/status"
  local apt=(apt-get -qq -o APT::Architecture="$2" -o APT::Architectures="$2"
    -o Dir::State::Lists="$prefix/.apt/lists" -o Dir::State::status="$prefix/.apt/status"
    -o Dir::Cache="$prefix/.apt" -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update >&2 || say "apt-get update failed; trying the lists that it did get"
  "${apt[@]}" install --yes --download-only --no-install-recommends "${@:3}" >&2 ||
    die "apt's sources lack these packages for $2. Debian's have them"
  for archive in "$prefix"/.apt/archives/*.deb; do
    dpkg-deb --extract "$archive" "$prefix"
  done
  rm -r "$prefix/.apt"
  echo "${*:2}" >"$prefix/.packages"
}

# use_toolchain MACHINE installs what builds for it, and sets $tools to the start of the tools'
# paths, $libraries to the root of its libraries, and the array $toolchain to CMake's options.
use_toolchain() {
  local -A debian_names=([x86_64]=amd64 [aarch64]=arm64)
  [[ $(uname -m) == x86_64 ]] || die "this cross-compiles from x86_64, and cannot run on $(uname -m)"
  conda_env compilers gxx_impl_linux-{64,aarch64}=14 sysroot_linux-{64,aarch64}=2.28
  # They would give every binary a run path into this checkout.
  sed -i 's/%{!static:-rpath [^}]*}//' "$compilers"/lib/gcc/*/*/specs
  unpack_debian "$1" "${debian_names[$1]}" liblz4-dev libxxhash-dev libhwy-dev \
    libcli11-dev libfmt-dev nlohmann-json3-dev libcereal-dev libjemalloc2 libmimalloc-dev googletest
  tools=$compilers/bin/$1-conda-linux-gnu
  libraries=$root/build/debian/$1
  toolchain=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$1" -DCMAKE_BUILD_TYPE=Release
    -DCMAKE_C_COMPILER="$tools-gcc" -DCMAKE_CXX_COMPILER="$tools-g++"
    -DCMAKE_LIBRARY_ARCHITECTURE="$1-linux-gnu" -DCMAKE_FIND_ROOT_PATH="$libraries"
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}"=ONLY"
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_SKIP_RPATH=ON -DCOLSTASH_WERROR="$strict")
}

# cxx_runtime MACHINE prints the directory of the C++ library that came with its compiler.
cxx_runtime() {
  dirname "$("$compilers/bin/$1-conda-linux-gnu-g++" -print-file-name=libstdc++.so.6)"
}

# Debian's compiled GoogleTest needs a later glibc.
build_googletest() {
  local folder=$libraries/googletest
  if [[ ! -f $folder/install_manifest.txt ]]; then
    say "building GoogleTest"
    cmake -S "$libraries/usr/src/googletest" -B "$folder" -G Ninja "${toolchain[@]}" \
      --no-warn-unused-cli -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCMAKE_INSTALL_PREFIX="$libraries/usr" \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$(launcher)" >/dev/null
    cmake --build "$folder" --parallel "$jobs" --target install >/dev/null
  fi
}

# configure_portable MACHINE OPTION... configures build/MACHINE. The tests' programs link Debian's
# shared libraries, whose glibc is there only when they run.
configure_portable() {
  use_toolchain "$1"
  configure "$1" "${toolchain[@]}" -DCOLSTASH_JNI=ON -DCOLSTASH_INSTALL=OFF -DCOLSTASH_PRECOMPILE=ON \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined "${@:2}"
}
