# shellcheck shell=bash disable=SC2154
# A build whose dependencies are too old names them all, and takes no Highway but the pinned one.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

mkdir -p old/include/hwy old/lib/cmake/fmt
printf '#define HWY_%s\n' "MAJOR 0" "MINOR 16" "PATCH 0" >old/include/hwy/highway.h
printf '#define XXH_VERSION_%s\n' "MAJOR    0" "MINOR    7" "RELEASE  3" >old/include/xxhash.h
touch old/lib/cmake/fmt/fmt-config.cmake
echo 'set(PACKAGE_VERSION 6.1.2)' >old/lib/cmake/fmt/fmt-config-version.cmake

# refusal OPTION... prints, as one line, why the build cannot be configured.
refusal() {
  if cmake -S "$root" -B build -DCMAKE_PREFIX_PATH="$PWD/old" "$@" &>log; then
    die "the build took old packages"
  fi
  tr -s ' \n' ' ' <log
}

refusal -DCOLSTASH_FETCH_HIGHWAY=OFF >message
expect "needs Highway 1.0.3 or later, but $PWD/old/include/hwy is 0.16.0" cat message
expect "-DCOLSTASH_FETCH_HIGHWAY=ON" cat message
expect "needs xxHash 0.8.0 or later, but $PWD/old/include/xxhash.h is 0.7.3" cat message
expect "needs fmt 8.1 or later, but $PWD/old/lib/cmake/fmt is 6.1.2" cat message

fetch=(-DCOLSTASH_FETCH_HIGHWAY=ON -DCOLSTASH_HIGHWAY_URL="file://$PWD/highway.tar.gz")
expect "Cannot get file://$PWD/highway.tar.gz" refusal "${fetch[@]}"
tar -czf highway.tar.gz old
expect "is not Highway 1.0.3" refusal "${fetch[@]}"
