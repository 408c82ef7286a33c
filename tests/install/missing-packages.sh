# shellcheck shell=bash disable=SC2154
# A build that lacks its dependencies names them all, each with its package.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

# CMake is told to look for headers, libraries and packages only under this empty directory.
if cmake -S "$root" -B build -DCMAKE_FIND_ROOT_PATH="$PWD" -DCOLSTASH_PYTHON=ON \
  -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY &>log; then
  die "the build found its dependencies in an empty directory"
fi
for package in liblz4-dev libhwy-dev libxxhash-dev libcli11-dev libfmt-dev libgtest-dev; do
  expect "$package" cat log
done
