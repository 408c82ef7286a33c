# shellcheck shell=bash disable=SC2154  # ./dev sets $root, and toolchains.sh sets $tools and $libraries
# For ./dev: the C++ tests on aarch64, under qemu.

# The processor of AWS's Graviton2 and of Ampere's Altra: NEON, and no SVE.
arm_processor=neoverse-n1

# The tests that qemu cannot run. It ignores requests for huge pages, and its own record of each
# mapping counts as the program's resident memory.
beyond_qemu='*.OfALargeAllocationIsOnHugePagesUntilItShrinks/*'
beyond_qemu+=:BatchMemory.IsReusedWithinTheAllowanceUntilATrim
beyond_qemu+=:BatchMemory.AroundTheFewBuffersThatAreKeptGoesBackToo

# Clang, as the second compiler of the tests that need two.
write_arm_clang() {
  local script=$root/build/aarch64/clang++
  mkdir -p "${script%/*}"
  printf '#!/bin/sh\nexec %q --target=aarch64-conda-linux-gnu --gcc-toolchain=%q --sysroot=%q "$@"\n' \
    "clang++$clang_suffix" "$compilers" "$compilers/aarch64-conda-linux-gnu/sysroot" >"$script"
  chmod +x "$script"
}

build_arm_tests() {
  use_toolchain aarch64
  build_googletest
  write_arm_clang
  configure_portable aarch64 -DBUILD_TESTING=ON -DCOLSTASH_OTHER_CXX="$root/build/aarch64/clang++" \
    -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-cpu;$arm_processor;-L;$libraries;-E;LD_LIBRARY_PATH=$(cxx_runtime aarch64)"
  build aarch64 "$@"
}

# Both machines write a block of each encoding and type, a saved dataset and a job. The bytes must be
# the same, and each must read from the other's files what the other reads from its own.
exchange_files() {
  local files=$root/build/exchange writer reader
  local -A run=([x86_64]="$root/build/x86_64/bin" [aarch64]="$root/build/aarch64/emulated")
  use_toolchain x86_64
  build_googletest
  configure_portable x86_64 -DBUILD_TESTING=ON
  build x86_64 write_golden block-dump
  say "exchanging files between x86_64 and aarch64"
  rm -rf "$files" && mkdir -p "$files"
  local -x LD_LIBRARY_PATH
  LD_LIBRARY_PATH=$(cxx_runtime x86_64)
  "$root/build/x86_64/tests/golden/write_golden" "$files/x86_64"
  "${run[aarch64]}/write_golden" "$files/aarch64"
  diff --recursive "$files"/{x86_64,aarch64} || die "the two machines wrote different files"
  for reader in x86_64 aarch64; do
    writer=$([[ $reader == x86_64 ]] && echo aarch64 || echo x86_64)
    (cd "$files/$writer" && "${run[$reader]}/block-dump" --verify --records all ./*.block records checkpoints) \
      >"$files/read-on-$reader"
  done
  cmp "$files"/read-on-{x86_64,aarch64} || die "the two machines read different values"
}

test_more_arm() {
  need library spark clang arm
  build_arm_tests tests/all examples/all persist-count write_golden
  exchange_files
  export GTEST_FILTER=-$beyond_qemu
  run_ctest aarch64
  # Not blockstore_test, which counts the blocks that fit in 2 MiB. That may be only 32 pages.
  local size
  for size in 16384 65536; do
    say "with pages of $size bytes, as some ARM servers have"
    QEMU_PAGESIZE=$size run_ctest aarch64 --tests-regex '^(memory|blockstore_disk|c|golden|persist_count)_test$'
  done
}
