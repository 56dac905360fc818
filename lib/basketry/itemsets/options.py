from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from basketry.core.model.errors import InputError, needs_extra
from basketry.core.model.options import MAX_ROWS, Share, about
from basketry.core.model.thresholds import Threshold

if TYPE_CHECKING:
    from basketry.core.model.run import Run


class Itemsets(Threshold, frozen=True, kw_only=True):
    """Find the sets of items that are frequent, under your constraints.

    >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
    >>> baskets.itemsets(min_count=2).to_arrow()["items"].to_pylist()
    [['egg', 'milk'], ['tea']]
    """

    name: ClassVar[str] = "itemsets"
    takes_probabilities: ClassVar[bool] = True
    valued: ClassVar[tuple[str, ...]] = ("items",)
    summed: ClassVar[tuple[str, ...]] = ("shards", "clauses", "unsharded_clauses")

    kind: Annotated[Literal["closed", "maximal", "all", "generators", "rare"], about("Which sets.")] = "closed"
    count: Annotated[bool, about("Print the number of sets, without building them.")] = False
    min_value: Annotated[Share | None, about("Keep sets whose --value adds up to at least V.", "V", ge=0)] = None
    top: Annotated[int | None, about("Keep the K best sets by --measure. It needs no threshold.", "K", ge=1)] = None
    measure: Annotated[Literal["count", "value"], about("What --top ranks by.")] = "count"
    min_size: Annotated[int, about("Keep sets of at least N items.", "N", ge=1)] = 1
    max_size: Annotated[int | None, about("Keep sets of at most N items.", "N", ge=1)] = None
    require: Annotated[tuple[Any, ...], about("Keep sets that hold this item. May be repeated.", "ITEM")] = ()
    exclude: Annotated[tuple[Any, ...], about("Take this item out of the baskets. May be repeated.", "ITEM")] = ()
    constraint: Annotated[tuple[str, ...], about("Keep sets that meet this, such as 'sum(price) <= 25'.", "EXPR")] = ()
    attributes: Annotated[Any, about("Facts for constraints, with the item in the first column.", "TABLE")] = None
    max_rows: Annotated[int, about("Refuse a listing estimated at more than N rows.", "N", ge=1)] = MAX_ROWS
    solver: Annotated[Literal["auto", "search", "dpll", "cdcl"], about("Direct search, or a SAT solver.")] = "auto"
    branching: Annotated[Literal["jw", "vsids", "random"] | None, about("How dpll picks a variable.")] = None
    dimacs: Annotated[str | None, about("Write each shard's formula and variable map here.", "FOLDER")] = None
    break_symmetry: Annotated[bool, about("List one set of each orbit under the input's symmetries.")] = False
    expand: Annotated[Any, about("List the orbits of the sets that --break-symmetry gave.", "TABLE")] = None

    @property
    def counts_only(self) -> bool:
        return self.count

    @property
    def refuses_groups(self) -> str | None:
        return "--dimacs" if self.dimacs is not None else "--expand" if self.expand is not None else None

    @property
    def takes_levels(self) -> bool:
        return not self.uses_symmetry

    @property
    def uses_symmetry(self) -> bool:
        return self.break_symmetry or self.expand is not None

    @property
    def uses_sat(self) -> bool:
        return self.solver in ("dpll", "cdcl") or self.dimacs is not None or self.branching is not None

    @property
    def by_value(self) -> str | None:
        return "--min-value" if self.min_value is not None else "--measure value" if self.measure == "value" else None

    def check(self) -> None:
        if self.by_value:
            self._check_by_value()
        elif self.top is None:
            super().check()
        if self.max_size is not None and self.min_size > self.max_size:
            raise InputError(f"--min-size {self.min_size} is above --max-size {self.max_size}")
        if self.top is not None and not self.by_value and (self.kind != "closed" or self.uses_sat):
            raise InputError("--top finds closed sets by direct search: it takes no other --kind or --solver")
        if self.uses_sat and self.kind in ("generators", "rare"):
            raise InputError(f"--kind {self.kind} has no SAT encoding: leave out --solver, --branching and --dimacs")
        if self.branching is not None and self.solver not in ("auto", "dpll"):
            raise InputError("--branching is for --solver dpll")
        if self.dimacs is not None and self.solver == "search":
            raise InputError("--dimacs writes the SAT encoding, which --solver search does not use")
        if self.attributes is not None and not self.constraint:
            raise InputError("--attributes is for --constraint, and there is none")
        if self.uses_symmetry and (self.top is not None or self.uses_sat):
            raise InputError("--break-symmetry and --expand do not go with --top or a SAT solver")

    def _check_by_value(self) -> None:
        if self.top is None and self.min_value is None:
            raise InputError("--measure value ranks the sets of --top: give --top K, or --min-value V")
        if self.top is not None and self.measure != "value":
            raise InputError("--top with --min-value ranks by value: give --measure value")
        if self.kind not in ("closed", "all"):
            raise InputError(f"{self.by_value} finds closed or all sets, not --kind {self.kind}")
        if self.uses_sat or self.uses_symmetry:
            raise InputError(f"{self.by_value} does not go with a SAT solver, --break-symmetry or --expand")

    def row_bound(self, run: Run) -> int | None:
        """The most rows that may be listed, unless the run has a limit of its own."""
        limited = run.deadline is not None or (run.limit is not None and run.limit <= self.max_rows)
        return None if limited else self.max_rows

    def prepare(self) -> None:
        if self.constraint:
            from basketry.core.mining.constraints.syntax import parse_all

            parse_all(self.constraint)
        if self.uses_symmetry:
            need_igraph()


def need_igraph() -> None:
    with needs_extra("symmetry", "finding symmetries"):
        import igraph  # noqa: F401
