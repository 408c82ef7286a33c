# shellcheck shell=bash disable=SC2154
# FetchContent from a local git URL.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

copy_sources origin
copy_consumer
options=(-DCOLSTASH_GIT="file://$PWD/origin" -DFETCHCONTENT_BASE_DIR="$PWD/fetched")
cmake -S consumer -B build "${options[@]}" >/dev/null
# Built from inside what that fetched, for the sake of ccache.
run_consumer fetched/colstash-src/build/host "${options[@]}"
