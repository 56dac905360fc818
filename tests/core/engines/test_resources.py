"""Control groups as Docker, Kubernetes and systemd lay them out, in folders of the test's own."""

import os

import pytest

from basketry.core.engines.local import resources

MB = 1 << 20
V2 = "30 24 0:26 {} /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = (
    "31 24 0:27 {0} /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
    "32 24 0:28 {0} /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
    "33 24 0:29 {0} /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n"
)
IN_V1 = "5:memory:/docker/c1\n4:cpuset:/other\n3:cpu,cpuacct:/docker/c1\n"
CASES = {
    "no groups": ("", "", {}, 64, None),
    "own namespace": ("0::/\n", V2.format("/"), {"cpu.max": "150000 100000", "memory.max": 300 * MB}, 2, 300),
    "no limits": ("0::/\n", V2.format("/"), {"cpu.max": "max 100000", "memory.max": "max"}, 64, None),
    "a tighter parent": (
        "0::/pods/p1/c1\n",
        V2.format("/"),
        {
            **{"pods/p1/c1/memory.max": 900 * MB, "pods/p1/memory.max": 200 * MB, "pods/p2/memory.max": MB},
            **{"pods/p1/c1/cpu.max": "max 100000", "pods/cpu.max": "20000 100000"},
        },
        1,
        200,
    ),
    "throttled": ("0::/job\n", V2.format("/"), {"job/memory.high": 100 * MB, "job/memory.max": "max"}, 64, 100),
    "version 1 in a container": (
        IN_V1,
        V1.format("/docker/c1"),
        {
            "memory/memory.limit_in_bytes": 250 * MB,
            **{"cpu,cpuacct/cpu.cfs_quota_us": 300_000, "cpu,cpuacct/cpu.cfs_period_us": 100_000},
        },
        3,
        250,
    ),
    "version 1 beside 2": (
        IN_V1 + "0::/docker/c1\n",
        V1.format("/") + V2.format("/").replace("/cgroup ", "/cgroup/unified "),
        {
            **{"memory/docker/c1/memory.limit_in_bytes": 2**63 - 4096, "memory/docker/memory.limit_in_bytes": 80 * MB},
            **{"cpu,cpuacct/docker/c1/cpu.cfs_quota_us": -1, "cpu,cpuacct/docker/c1/cpu.cfs_period_us": 100_000},
        },
        64,
        80,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_tightest_limit_holds(tmp_path, monkeypatch, case):
    memberships, mounts, limits, cores, megabytes = CASES[case]
    monkeypatch.setattr(os, "sched_getaffinity", lambda _process: range(64), raising=False)
    files = {"proc/self/cgroup": memberships, "proc/self/mountinfo": mounts}
    for name, text in (files | {f"sys/fs/cgroup/{name}": f"{limit}\n" for name, limit in limits.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    assert resources.available_cores(tmp_path) == cores
    assert resources.available_memory(tmp_path) == (megabytes * MB if megabytes else physical)
