"""How the benchmarks measure a process and a folder. Linux only."""

import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak private memory. Mapped files are left out, since the system takes them back at will."""


def private_megabytes(pid: int) -> float:
    """Of a process and its children."""
    try:
        own = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return (int(own[1]) * 1024 / 1e6 if own else 0) + sum(private_megabytes(int(child)) for child in children)


def cost_of(command: Sequence[object], output: int | None = None) -> Cost:
    """The whole process, from start to exit."""
    began, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=output, stderr=output) as process:
        while process.poll() is None:
            peak = max(peak, private_megabytes(process.pid))
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return Cost(time.perf_counter() - began, peak)


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
