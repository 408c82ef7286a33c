# shellcheck shell=bash disable=SC2154  # run.sh sets $root
# What the checks share. Each starts in an empty directory outside the checkout.
set -euo pipefail
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/builds.sh
source "$root/scripts/builds.sh"

# With these, a copy of the sources that is built two directories down reuses the checkout's objects.
export CCACHE_BASEDIR=$PWD CXX=${CXX:-c++}
CMAKE_CXX_COMPILER_LAUNCHER=$(launcher)
export CMAKE_CXX_COMPILER_LAUNCHER CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=$jobs

# expect TEXT COMMAND... fails unless the command succeeds and prints the text.
expect() {
  local output
  output=$("${@:2}") || die "this failed: ${*:2}"
  [[ $output == *"$1"* ]] || die "${*:2} should print '$1', but printed: $output"
}

# copy_sources DIRECTORY makes a git repository of the working tree, and nothing that it has built.
copy_sources() {
  mkdir -p "$1"
  source_files | tar -C "$root" --verbatim-files-from -cf - -T - | tar -C "$1" -xf -
  git -C "$1" init --quiet --initial-branch=main
  git -C "$1" add --all
  git -C "$1" -c user.name=check -c user.email=check@localhost commit --quiet --message "A copy"
}

# Installs into ./prefix, by way of another place, since a package must not remember where it was.
install_and_move() {
  cmake --install "${COLSTASH_BUILD:-$root/build/release}" --prefix "$PWD/first" >/dev/null
  mv first prefix
}

copy_consumer() {
  cp -r "$root/tests/install/consumer" .
}

# run_consumer DIRECTORY OPTION... builds consumer/ there as a project of its own, and runs it.
run_consumer() {
  copy_consumer
  cmake -S consumer -B "$1" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O2 -DNDEBUG" \
    -DCOLSTASH_WERROR="$strict" --no-warn-unused-cli "${@:2}" >/dev/null
  cmake --build "$1" >&2
  expect "2 people" "$1/app"
}

# is_self_contained FILE fails if it needs more than glibc and libgcc_s, and says which glibc.
is_self_contained() {
  local others
  others=$(readelf --dynamic "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' |
    grep -Ev '^(lib(c|m|dl|pthread|rt|gcc_s)\.so|ld-linux)' || true)
  [[ -z $others ]] || die "$1 needs $others"
  say "$(basename "$1") needs $(objdump -T "$1" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -1)"
}

# Makes ./venv with $PYTHON, and has pip and build compile as ./dev does.
start_python() {
  "${PYTHON:-python3}" -m venv venv
  mkdir tmp
  export TMPDIR=$PWD/tmp PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
  export SKBUILD_BUILD_DIR=build/python SKBUILD_CMAKE_DEFINE=COLSTASH_WERROR=$strict
}

# Persists, counts and saves with what is in ./venv, and reads that with its block-dump.
use_python_package() {
  expect "1000 rows" venv/bin/python -I -c '
import colstash
people = colstash.Store().persist("people", ({"id": f"id-{n}", "age": n % 90} for n in range(1000)))
people.save("people.stash")
print(people.count(), "rows")'
  expect "$(venv/bin/python -m colstash --version)" venv/bin/block-dump --version
  expect "id-999,9" venv/bin/block-dump people.stash --format csv
}
