# shellcheck shell=bash disable=SC2154
# pip install of a built wheel, which needs no library but the C one.
# shellcheck source=tests/install/common.sh
source "$root/tests/install/common.sh"

copy_sources source
start_python
venv/bin/pip wheel --no-deps ./source
rm -rf source
venv/bin/pip install colstash-*.whl
use_python_package

extension=$(find venv -name '_native*.so' -path '*/colstash/*')
is_self_contained "$extension"
is_self_contained venv/bin/block-dump
exported=$(nm --dynamic --defined-only --format=just-symbols "$extension")
[[ $exported == PyInit__native ]] || die "the extension exports more than it should: $exported"
for file in licenses/LICENSE licenses/NOTICE colstash/py.typed colstash/_native.pyi; do
  expect "$file" venv/bin/python -m zipfile --list colstash-*.whl
done
