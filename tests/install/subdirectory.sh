# shellcheck shell=bash disable=SC2154
# add_subdirectory of a copy of the sources.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

copy_sources colstash
run_consumer colstash/build/host -DCOLSTASH_SOURCE="$PWD/colstash"
