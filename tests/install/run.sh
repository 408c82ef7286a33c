#!/usr/bin/env bash
# Runs one of the checks here in an empty directory, which it then removes.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
export root
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
cd "$work"
bash "$root/tests/install/$1.sh"
