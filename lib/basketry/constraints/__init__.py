"""Constraints on itemsets: parsed from Python's syntax, never evaluated, and compiled to bounds on sums."""

from typing import TYPE_CHECKING, Any

from basketry.constraints.syntax import parse_all as check_syntax

if TYPE_CHECKING:
    from basketry.constraints.compiler import compile_constraints

__all__ = ["check_syntax", "compile_constraints"]


def __getattr__(name: str) -> Any:
    """Checking the syntax must not load numba."""
    if name != "compile_constraints":
        raise AttributeError(name)
    from basketry.constraints.compiler import compile_constraints

    return compile_constraints
