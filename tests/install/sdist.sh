# shellcheck shell=bash disable=SC2154
# pip install of a source archive.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

copy_sources source
start_python
venv/bin/pip install build
venv/bin/python -m build --sdist --outdir . source >/dev/null
rm -rf source
venv/bin/pip install colstash-*.tar.gz
use_python_package
