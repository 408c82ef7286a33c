# shellcheck shell=bash disable=SC2154
# pip install of a local git URL.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

copy_sources origin
start_python
venv/bin/pip install "git+file://$PWD/origin"
use_python_package
