# shellcheck shell=bash
# For ./dev and .ci/run: running two things at once.

# beside FUNCTION COMMAND... runs both to their ends, and fails if either does. What the function
# prints is held back until then.
beside() (
  log=$(mktemp)
  trap 'cat "$log"; rm -f "$log"' EXIT
  set -o pipefail
  # A pipe that carries nothing: unlike a background job, both of its ends hear Ctrl-C.
  # shellcheck disable=SC2260
  "$1" &>"$log" | "${@:2}"
)
