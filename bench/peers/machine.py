"""What a run was made on."""

import os
import platform
from importlib import metadata
from pathlib import Path

PACKAGES = ("colstash", "vortex-data", "duckdb", "pyarrow")
SIMD_FLAGS = {"avx512f": "AVX-512", "avx2": "AVX2", "sse4_2": "SSE4", "asimd": "NEON"}


def describe() -> dict[str, str]:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    cpu = {key.strip(): value.strip() for key, _, value in lines}
    flags = cpu.get("flags", cpu.get("Features", "")).split()
    simd = next((name for flag, name in SIMD_FLAGS.items() if flag in flags), "no SIMD")
    if simd == "AVX-512" and os.environ.get("COLSTASH_AVX512") != "1":
        simd = "AVX-512, but colstash on AVX2"
    model = cpu.get("model name", platform.machine())
    kind = "virtual cores" if "hypervisor" in flags else "cores"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = [f"{package} {metadata.version(package)}" for package in PACKAGES]
    return {
        "hardware": f"{os.cpu_count()} {kind} of {model} ({simd}), {memory:.0f} GiB",
        "system": platform.freedesktop_os_release()["PRETTY_NAME"],
        "versions": ", ".join([f"Python {platform.python_version()}", *versions]),
    }
