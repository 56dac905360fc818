"""The CPUs that kernels are compiled for."""

from typing import NamedTuple


class Cpu(NamedTuple):
    """A model and its optional instructions, in LLVM's spelling."""

    name: str
    features: frozenset[str]


_V2 = frozenset({"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"})
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}

LEVELS = {
    "v4-popcount": Cpu("x86-64-v4", _V4 | {"avx512bitalg", "avx512vbmi", "avx512vbmi2", "avx512vpopcntdq"}),
    "v4": Cpu("x86-64-v4", _V4),
    "v3": Cpu("x86-64-v3", _V3),
    "v2": Cpu("x86-64-v2", _V2),
}
"""What a wheel holds kernels for, fastest first. The first, since Ice Lake and Zen 4, counts the bits of a vector."""


def levels_within(cpu: Cpu) -> list[Cpu]:
    """The levels whose code a CPU can run."""
    return [level for level in LEVELS.values() if level.features <= cpu.features]
