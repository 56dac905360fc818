"""The cores and memory that this process may use: the host's, or less where a control group limits them."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


@cache
def available_cores(root: Path = _ROOT) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _groups(root, "cpu"):
        match _numbers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                cores = min(cores, math.ceil(quota / period))
    return cores


@cache
def available_memory(root: Path = _ROOT) -> int:
    names = "memory.max", "memory.high", "memory.limit_in_bytes"
    limits = _numbers(*(group / name for group in _groups(root, "memory") for name in names))
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *limits])


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, since the limits of all of them apply."""
    memberships = [line.split(":", 2) for line in _text(root / "proc/self/cgroup").splitlines()]
    for line in _text(root / "proc/self/mountinfo").splitlines():
        _, _, _, top, mount_point, *_, kind, _, settings = line.split(" ")
        # Version 2 has one tree, which names no controller. Version 1 has a tree for each.
        if kind == "cgroup2" or (kind == "cgroup" and controller in settings.split(",")):
            wanted = "" if kind == "cgroup2" else controller
            for own in (PurePosixPath(path) for _, names, path in memberships if wanted in names.split(",")):
                below = own.relative_to(top) if own.is_relative_to(top) else PurePosixPath()
                yield from (root / mount_point.lstrip("/") / folder for folder in (below, *below.parents))


def _numbers(*files: Path) -> list[int]:
    """No limit is written as `max` or -1."""
    return [int(word) for file in files for word in _text(file).split() if word.isdigit() and int(word)]


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
