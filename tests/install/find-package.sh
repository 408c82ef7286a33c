# shellcheck shell=bash disable=SC2154
# cmake --install, then find_package: both libraries from C++, and from a project that has only C.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

install_and_move
run_consumer build -DCMAKE_PREFIX_PATH="$PWD/prefix"
expect "2 people" build/app_shared
if [[ -x build/app_with_jemalloc ]]; then
  expect "2 people" build/app_with_jemalloc jemalloc
fi
is_self_contained build/libplugin.so
exported=$(nm --dynamic --defined-only --format=just-symbols build/libplugin.so)
[[ $exported == main ]] || die "the plugin should export only main, but exports: $exported"

mkdir c
cp "$root/examples/persist_count.c" c
cat >c/CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C)
find_package(colstash REQUIRED)
add_executable(app persist_count.c)
target_link_libraries(app PRIVATE colstash::colstash)
END
cmake -S c -B c/build -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
cmake --build c/build >&2
expect "1000000 people" c/build/app

prefix/bin/persist-count --rows 1000 --rounds 1 --save people.stash >/dev/null
expect "1,000 rows" prefix/bin/block-dump people.stash
