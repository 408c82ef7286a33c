import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "beside.sh"


@pytest.mark.parametrize("held_status", [0, 1])
@pytest.mark.parametrize("shown_status", [0, 1])
def test_both_run_to_their_ends_and_either_can_fail_the_whole(
    held_status: int, shown_status: int
) -> None:
    program = f"""
        set -eu
        source "$1"
        held() {{ echo held >&2; return {held_status}; }}
        beside held bash -c 'echo shown; exit {shown_status}'
    """
    command = ["bash", "-c", program, "bash", SCRIPT]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stdout == "shown\nheld\n"
    assert result.returncode == max(held_status, shown_status)
