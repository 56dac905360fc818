# Written by scripts/write_signatures.py from the declared options. Do not edit.
# ruff: noqa
# fmt: off

import datetime
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any, Literal

from basketry import baskets
from basketry.result import Result

class Baskets(baskets.Baskets):
    """Baskets that are read at the first question, and kept for the next ones. `read` makes them.

    Each question is a method, which also takes the options of `read` and then reads the input again.
    """

    def using(  # type: ignore[override]
        self, *, items: str | Iterable[str] = (), basket: str | Iterable[str] = (), item: str | None = None,
        lines: bool = False, one_hot: bool = False, categorical: bool = False, separator: str | None = None,
        where: str | None = None, weight: str | None = None, probability: str | None = None, value: str | None = None,
        quantity: str | None = None, by: str | Iterable[str] = (), label: str | None = None, labels: Any = None,
        hierarchy: Any = None, level: str | Iterable[str] = (), date_column: str | None = None,
        window_days: int | None = None, date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Baskets:
        """The same input under other reading options. It is read again.

        >>> baskets = basketry.read({"store": ["north", "south"], "items": [["tea"], ["jam", "egg"]]})
        >>> baskets.using(where="store = 'south'").summary["items"]
        2

        Args:
            items: The column that lists a basket's items, or several: A,B,C or FIRST..LAST.
            basket: The columns that name a basket.
            item: The item column, where a row is a basket and an item.
            lines: Each line is a basket, and there is no header.
            one_hot: Each column is an item, and each cell says yes, no or how many.
            categorical: Each cell is an item, named column=value.
            separator: What stands between items in a text column or a line.
            where: Keep the rows that meet this condition.
            weight: How many times each basket counts.
            probability: How sure each item is to be in its basket.
            value: What a row is worth, such as 'quantity * price'.
            quantity: Leave out an item whose sum in its basket is 0 or less.
            by: Answer for each group, with its own totals.
            label: Put each item's commonest name in this column beside it.
            labels: Put names beside items: a table of item and name.
            hierarchy: The items' categories: a table with the item first.
            level: Mine this column of hierarchy. May be repeated, with item for the items.
            date_column: Keep the rows of a window of days, by this column.
            window_days: The window's length.  [default: 1]
            date: The window's last day.  [default: today, UTC]
            date_format: How dates in text are spelt, such as %d/%m/%Y.
            decimal: The decimal mark of numbers in text.  [default: found]
            format: The files' format, if their names do not tell.
            delimiter: What stands between a CSV's cells.  [default: found]
            encoding: The encoding of text files.
            skip_rows: Lines to pass over at the top of each text file.
            sheet: The sheet of an Excel workbook.
            engine: Where to run.  [default: local]
            master: Spark master, or a Spark Connect sc:// address.
            threads: Worker threads.  [default: every core]
            memory: Memory to keep to, such as 2GB; on Spark, for each task.
        """

    def profile(
        self, *, top: int = 12, min_count: int | Iterable[int] = (),
        min_support: Decimal | float | Fraction | Iterable[Decimal | float | Fraction] = (), seed: int = 0,
        limit: int | None = None, timeout: float | None = None, items: str | Iterable[str] = (),
        basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False, one_hot: bool = False,
        categorical: bool = False, separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Describe the baskets, and say how many itemsets a few thresholds would give.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.profile(min_count=2).status
        'complete'

        Args:
            top: How many of the commonest items to give.
            min_count: Try this threshold. May be repeated.
            min_support: Try this share of the baskets. May be repeated.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def findings(
        self, *, k: int = 20, fdr: float = 0.05, negative: bool = False, seed: int = 0, limit: int | None = None,
        timeout: float | None = None, items: str | Iterable[str] = (), basket: str | Iterable[str] = (),
        item: str | None = None, lines: bool = False, one_hot: bool = False, categorical: bool = False,
        separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """List the few bundles that chance does not explain.

        >>> others = [["tea", "jam"], ["tea", "rice"], ["jam", "rice"]]
        >>> baskets = basketry.read([["gin", "tonic"]] * 20 + others * 10)
        >>> baskets.findings().to_arrow().select(["items", "count", "expected"]).to_pylist()
        [{'items': ['gin', 'tonic'], 'count': 20, 'expected': 8.0}]

        Args:
            k: How many findings to give at most.
            fdr: The share of the findings that may be false.
            negative: Find pairs of items that avoid each other.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def compare(
        self, *, base: Any = None, against: Any = None, previous: bool = False, k: int = 20, fdr: float = 0.05,
        min_size: int = 1, max_size: int = 5, seed: int = 0, limit: int | None = None, timeout: float | None = None,
        items: str | Iterable[str] = (), basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False,
        one_hot: bool = False, categorical: bool = False, separator: str | None = None, where: str | None = None,
        weight: str | None = None, probability: str | None = None, value: str | None = None,
        quantity: str | None = None, by: str | Iterable[str] = (), label: str | None = None, labels: Any = None,
        hierarchy: Any = None, level: str | Iterable[str] = (), date_column: str | None = None,
        window_days: int | None = None, date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Find what sells more or less, or is more or less attached, in one period, store or segment than in another.

        >>> sales = {"store": ["north"] * 30 + ["south"] * 30, "items": [["tea"]] * 30 + [["tea", "jam"]] * 30}
        >>> changes = basketry.read(sales, by="store").compare(base="north", against="south").to_arrow()
        >>> changes.select(["items", "base_count", "against_count", "change"]).to_pylist()
        [{'items': ['jam'], 'base_count': 0, 'against_count': 30, 'change': 'sold more'}]

        Args:
            base: The group to start from: a value of the first by='column', or a month or days A..B.
            against: The group in which to look for changes, named likewise.
            previous: In place of those, compare the window of date_column with the one before.
            k: How many changes to give at most.
            fdr: The share of the changes that may be false.
            min_size: Give only sets of at least N items.
            max_size: Look at sets of at most N items.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def pairs(
        self, *, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
        top_per_item: int | None = None, seed: int = 0, limit: int | None = None, timeout: float | None = None,
        items: str | Iterable[str] = (), basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False,
        one_hot: bool = False, categorical: bool = False, separator: str | None = None, where: str | None = None,
        weight: str | None = None, probability: str | None = None, value: str | None = None,
        quantity: str | None = None, by: str | Iterable[str] = (), label: str | None = None, labels: Any = None,
        hierarchy: Any = None, level: str | Iterable[str] = (), date_column: str | None = None,
        window_days: int | None = None, date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Count the pairs of items that occur together.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.pairs(min_count=2).to_arrow().select(["a", "b", "count"]).to_pylist()
        [{'a': 'egg', 'b': 'milk', 'count': 2}]

        Args:
            min_count: Keep what is in at least N baskets.
            min_support: Keep what is in at least this share of baskets.
            top_per_item: Keep a pair if it is among either item's K commonest.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def itemsets(
        self, *, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
        kind: Literal['closed', 'maximal', 'all', 'generators', 'rare'] = 'closed', count: bool = False,
        min_value: Decimal | float | Fraction | None = None, top: int | None = None,
        measure: Literal['count', 'value'] = 'count', min_size: int = 1, max_size: int | None = None, require: Any = (),
        exclude: Any = (), constraint: str | Iterable[str] = (), attributes: Any = None, max_rows: int = 100000000,
        solver: Literal['auto', 'search', 'dpll', 'cdcl'] = 'auto',
        branching: Literal['jw', 'vsids', 'random'] | None = None, dimacs: PathLike[str] | str | None = None,
        break_symmetry: bool = False, expand: Any = None, seed: int = 0, limit: int | None = None,
        timeout: float | None = None, items: str | Iterable[str] = (), basket: str | Iterable[str] = (),
        item: str | None = None, lines: bool = False, one_hot: bool = False, categorical: bool = False,
        separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Find the sets of items that are frequent, under your constraints.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.itemsets(min_count=2).to_arrow()["items"].to_pylist()
        [['egg', 'milk'], ['tea']]

        Args:
            min_count: Keep what is in at least N baskets.
            min_support: Keep what is in at least this share of baskets.
            kind: Which sets.
            count: Print the number of sets, without building them.
            min_value: Keep sets whose value adds up to at least V.
            top: Keep the K best sets by measure. It needs no threshold.
            measure: What top ranks by.
            min_size: Keep sets of at least N items.
            max_size: Keep sets of at most N items.
            require: Keep sets that hold this item. May be repeated.
            exclude: Take this item out of the baskets. May be repeated.
            constraint: Keep sets that meet this, such as 'sum(price) <= 25'.
            attributes: Facts for constraints, with the item in the first column.
            max_rows: Refuse a listing estimated at more than N rows.
            solver: Direct search, or a SAT solver.
            branching: How dpll picks a variable.
            dimacs: Write each shard's formula and variable map here.
            break_symmetry: List one set of each orbit under the input's symmetries.
            expand: List the orbits of the sets that break_symmetry=True gave.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def top(
        self, *, size: int, sampler: Any = None, max_submissions: int | None = None, reads: int | None = None,
        max_variables: int | None = None, k: int = 1, require: Any = (), exclude: Any = (),
        constraint: str | Iterable[str] = (), attributes: Any = None, no_proof: bool = False, seed: int = 0,
        limit: int | None = None, timeout: float | None = None, items: str | Iterable[str] = (),
        basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False, one_hot: bool = False,
        categorical: bool = False, separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Find the N items that occur together most often.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.top(size=2).to_arrow().select(["items", "count"]).to_pylist()
        [{'items': ['egg', 'milk'], 'count': 2}]

        Args:
            size: The number of items in a set.
            sampler: Run the QUBO loop: here, or on D-Wave at a cost.
            max_submissions: Call the sampler at most N times.  [default: 50; none for anneal, tabu]
            reads: Samples for each call, within the solver's limits.
            max_variables: Split graphs of more than N vertices.
            k: How many sets to give.
            require: Keep sets that hold this item. May be repeated.
            exclude: Take this item out of the baskets. May be repeated.
            constraint: Keep sets that meet this, such as 'sum(price) <= 25'.
            attributes: Facts for constraints, with the item in the first column.
            no_proof: Give the QUBO loop's candidate without proving that it is the best.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def rules(
        self, *, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
        min_confidence: Decimal | float | Fraction | None = None, min_lift: Decimal | float | Fraction | None = None,
        max_lift: Decimal | float | Fraction | None = None, min_improvement: Decimal | float | Fraction | None = None,
        all_rules: bool = False, antecedent: Any = (), consequent: Any = (), consequent_in: Any = (),
        consequent_table: Any = None, consequent_category: str | Iterable[str] = (), max_size: int | None = None,
        max_antecedent: int | None = None, max_consequent: int | None = None, exclude: Any = (),
        constraint: str | Iterable[str] = (), attributes: Any = None,
        test: Literal['stratified', 'fisher'] = 'stratified', max_rows: int = 100000000, top: int | None = None,
        measure: Literal['confidence', 'lift', 'leverage', 'conviction', 'jaccard', 'odds_ratio', 'p_value', 'log10_p_value', 'improvement', 'support', 'count'] = 'lift',
        seed: int = 0, limit: int | None = None, timeout: float | None = None, items: str | Iterable[str] = (),
        basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False, one_hot: bool = False,
        categorical: bool = False, separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Find association rules, without those that others imply.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.rules(min_count=2, min_confidence=0.9).to_arrow().select(["antecedent", "consequent"]).to_pylist()
        [{'antecedent': ['egg'], 'consequent': ['milk']}, {'antecedent': ['milk'], 'consequent': ['egg']}]

        Args:
            min_count: Keep what is in at least N baskets.
            min_support: Keep what is in at least this share of baskets.
            min_confidence: Keep rules that hold at least this often.
            min_lift: Keep rules of at least this lift.
            max_lift: Keep rules of at most this lift.
            min_improvement: Keep rules whose confidence beats every simpler rule's by this much.
            all_rules: Keep the redundant rules too.
            antecedent: Keep rules with this item on the left. May repeat.
            consequent: Keep rules with this item on the right. May repeat.
            consequent_in: Keep rules with only such items on the right. May repeat.
            consequent_table: Likewise, for the items in this table's first column.
            consequent_category: Likewise, for a category of hierarchy or attributes. May repeat.
            max_size: Keep rules of at most N items in all.
            max_antecedent: Keep rules with at most N items on the left.
            max_consequent: Keep rules with at most N items on the right.
            exclude: Take this item out of the baskets. May be repeated.
            constraint: Keep rules whose items, together, meet this.
            attributes: Facts about items, with the item in the first column.
            test: The test behind p_value. The first allows for the baskets' sizes.
            max_rows: Refuse to list an estimated number of rules above N.
            top: Keep the K best rules by measure.
            measure: What makes a rule better.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def related(
        self, *, k: int = 10, model: Literal['ease', 'cosine', 'confidence', 'lift'] = 'ease', min_count: int = 1,
        penalty: float | None = None, blend: float | None = None, seed: int = 0, limit: int | None = None,
        timeout: float | None = None, items: str | Iterable[str] = (), basket: str | Iterable[str] = (),
        item: str | None = None, lines: bool = False, one_hot: bool = False, categorical: bool = False,
        separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """List each item's best companions, for a shop to load.

        >>> baskets = basketry.read([["tea", "milk"], ["tea", "milk"], ["tea", "jam"]])
        >>> baskets.related(k=1).to_arrow().select(["item", "related"]).to_pylist()
        [{'item': 'jam', 'related': 'tea'}, {'item': 'milk', 'related': 'tea'}, {'item': 'tea', 'related': 'milk'}]

        Args:
            k: How many companions to give each item.
            model: What scores a companion. The default predicts best.
            min_count: Leave out companions that share fewer than N baskets.
            penalty: How far ease shrinks its weights.  [default: tuned]
            blend: The share of confidence in the scores of ease.  [default: tuned]
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def recommend(
        self, *, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
        min_confidence: Decimal | float | Fraction | None = None, min_lift: Decimal | float | Fraction | None = None,
        max_lift: Decimal | float | Fraction | None = None, min_improvement: Decimal | float | Fraction | None = None,
        all_rules: bool = False, antecedent: Any = (), consequent: Any = (), consequent_in: Any = (),
        consequent_table: Any = None, consequent_category: str | Iterable[str] = (), max_size: int | None = None,
        max_antecedent: int | None = None, max_consequent: int | None = None, exclude: Any = (),
        constraint: str | Iterable[str] = (), attributes: Any = None,
        test: Literal['stratified', 'fisher'] = 'stratified', max_rows: int = 100000000, k: int = 5,
        measure: Literal['confidence', 'lift', 'leverage', 'conviction', 'jaccard', 'odds_ratio', 'p_value', 'log10_p_value', 'improvement', 'support', 'count'] = 'confidence',
        rules: Any = None, rules_where: str | None = None, seed: int = 0, limit: int | None = None,
        timeout: float | None = None, items: str | Iterable[str] = (), basket: str | Iterable[str] = (),
        item: str | None = None, lines: bool = False, one_hot: bool = False, categorical: bool = False,
        separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Rank items for each basket, with the rule behind each.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg"], ["milk"]])
        >>> baskets.recommend(min_count=2, min_confidence=0.5).to_arrow()["item"].to_pylist()
        ['egg']

        Args:
            min_count: Keep what is in at least N baskets.
            min_support: Keep what is in at least this share of baskets.
            min_confidence: Keep rules that hold at least this often.
            min_lift: Keep rules of at least this lift.
            max_lift: Keep rules of at most this lift.
            min_improvement: Keep rules whose confidence beats every simpler rule's by this much.
            all_rules: Keep the redundant rules too.
            antecedent: Keep rules with this item on the left. May repeat.
            consequent: Keep rules with this item on the right. May repeat.
            consequent_in: Keep rules with only such items on the right. May repeat.
            consequent_table: Likewise, for the items in this table's first column.
            consequent_category: Likewise, for a category of hierarchy or attributes. May repeat.
            max_size: Keep rules of at most N items in all.
            max_antecedent: Keep rules with at most N items on the left.
            max_consequent: Keep rules with at most N items on the right.
            exclude: Take this item out of the baskets. May be repeated.
            constraint: Keep rules whose items, together, meet this.
            attributes: Facts about items, with the item in the first column.
            test: The test behind p_value. The first allows for the baskets' sizes.
            max_rows: Refuse to list an estimated number of rules above N.
            k: How many items to give each basket.
            measure: The measure of a rule that scores its items.
            rules: Use this table of rules, or of related items, and mine none.
            rules_where: Use the stored rules that meet this condition.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def evaluate(
        self, *, date_column: str | None = None, date: str | datetime.date | None = None,
        split: str | datetime.date | None = None, test_days: int | None = None, k: int = 10,
        method: Literal['best_sellers', 'rules', 'ease', 'cosine', 'confidence', 'lift'] | Iterable[Literal['best_sellers', 'rules', 'ease', 'cosine', 'confidence', 'lift']] = (),
        companions: int = 10, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
        min_confidence: Decimal | float | Fraction = 0.05, max_size: int = 3, seed: int = 0, limit: int | None = None,
        timeout: float | None = None, items: str | Iterable[str] = (), basket: str | Iterable[str] = (),
        item: str | None = None, lines: bool = False, one_hot: bool = False, categorical: bool = False,
        separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), window_days: int | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Score each way to recommend: learn before a date, and find a hidden item after it.

        >>> sales = {"day": ["2026-01-01", "2026-01-01", "2026-01-02"], "items": [["tea", "milk"]] * 3}
        >>> scores = basketry.read(sales).evaluate(date_column="day", split="2026-01-02", method="ease")
        >>> scores.to_arrow().select(["method", "baskets", "hit_rate"]).to_pylist()
        [{'method': 'ease', 'baskets': 1, 'hit_rate': 1.0}]

        Args:
            date_column: The column that dates the baskets.
            date: Leave out the days after this one.
            split: The first day of the test baskets.
            test_days: Test on the last N days up to date instead.
            k: How many items to suggest for each basket.
            method: Score this method. May be repeated.  [default: all]
            companions: How many companions each item has, as k gives in related.
            min_count: Use the rules in at least N baskets.
            min_support: Use the rules in this share of baskets.  [default: from 0.002 up]
            min_confidence: Use the rules that hold at least this often.
            max_size: Use the rules of at most N items in all.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def transversals(
        self, *, max_size: int | None = None, require: Any = (), exclude: Any = (), count: bool = False,
        estimate: bool = False, cheapest: int | None = None, costs: Any = None, cost_column: str | None = None,
        coverage: Decimal | float | Fraction | None = None, curve: bool = False, sample: int | None = None,
        method: Literal['auto', 'uniform', 'diverse', 'local-search'] = 'auto', neighbours: int | None = None,
        compare: bool = False, explain: bool = False, skip_empty: bool = False, max_rows: int = 100000000,
        seed: int = 0, limit: int | None = None, timeout: float | None = None, items: str | Iterable[str] = (),
        basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False, one_hot: bool = False,
        categorical: bool = False, separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Find the irreducible item sets that touch every basket.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.transversals().to_arrow()["items"].to_pylist()
        [['egg', 'tea'], ['milk', 'tea']]

        Args:
            max_size: Keep sets of at most N items.
            require: Keep sets that hold this item. May be repeated.
            exclude: Keep sets without this item. May be repeated.
            count: Print the number of sets alone.
            estimate: With count=True: estimate it, with a 95% interval.
            cheapest: The K cheapest sets, proved best.
            costs: A table of item and cost.  [default: 1 each]
            cost_column: The column of costs that holds them.
            coverage: With cheapest: touch only this share of the baskets' weight.
            curve: With cheapest: give the cheapest set for each step of coverage.
            sample: K distinct sets, drawn at random.
            method: How to sample: uniformly (auto gives up sooner), as far apart as possible, or fast but biased.
            neighbours: Local search steps from each seed.  [default: 3]
            compare: Measure how well the sample stands for all the sets.
            explain: Give each item of a set one basket that it alone hits.
            skip_empty: Leave out empty baskets, which no set can hit.
            max_rows: Refuse a listing estimated at more than N rows.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def verify(
        self, *, sets: Any, skip_empty: bool = False, seed: int = 0, limit: int | None = None,
        timeout: float | None = None, items: str | Iterable[str] = (), basket: str | Iterable[str] = (),
        item: str | None = None, lines: bool = False, one_hot: bool = False, categorical: bool = False,
        separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Check that each of a list of sets touches every basket, and is irreducible.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.verify(sets=[["egg", "tea"], ["milk"]]).details["failed"]
        1

        Args:
            sets: The sets: a result of basketry, or a file with a set on each line.
            skip_empty: Leave out empty baskets, which no set can hit.
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def counts(
        self, *, seed: int = 0, limit: int | None = None, timeout: float | None = None, items: str | Iterable[str] = (),
        basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False, one_hot: bool = False,
        categorical: bool = False, separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Count the baskets, every item and every pair, so that days can be added up later.

        >>> basketry.read([["milk", "egg"], ["milk"]]).counts().to_arrow().select(["a", "b", "count"]).to_pydict()
        {'a': ['egg', 'egg', 'milk', None], 'b': ['milk', None, None, None], 'count': [1, 1, 2, 2]}

        Args:
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

    def symmetries(
        self, *, seed: int = 0, limit: int | None = None, timeout: float | None = None, items: str | Iterable[str] = (),
        basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False, one_hot: bool = False,
        categorical: bool = False, separator: str | None = None, where: str | None = None, weight: str | None = None,
        probability: str | None = None, value: str | None = None, quantity: str | None = None,
        by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
        level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
        date: str | datetime.date | None = None, date_format: str | None = None,
        decimal: Literal['.', ','] | None = None,
        format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
        delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
        engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
        memory: str | None = None,
    ) -> Result:
        """Find interchangeable items, and the ways to permute items that leave the baskets as they are.

        >>> baskets = basketry.read([["milk", "egg"], ["milk", "egg", "tea"], ["tea"]])
        >>> baskets.symmetries().to_arrow().select(["kind", "items"]).to_pylist()[0]
        {'kind': 'interchangeable', 'items': ['egg', 'milk']}

        Args:
            seed: Seed of every random choice.
            limit: Stop after this many rows.
            timeout: Stop after this long, keeping what was found.
        """

def read(
    source: Any, *, items: str | Iterable[str] = (), basket: str | Iterable[str] = (), item: str | None = None,
    lines: bool = False, one_hot: bool = False, categorical: bool = False, separator: str | None = None,
    where: str | None = None, weight: str | None = None, probability: str | None = None, value: str | None = None,
    quantity: str | None = None, by: str | Iterable[str] = (), label: str | None = None, labels: Any = None,
    hierarchy: Any = None, level: str | Iterable[str] = (), date_column: str | None = None,
    window_days: int | None = None, date: str | datetime.date | None = None, date_format: str | None = None,
    decimal: Literal['.', ','] | None = None,
    format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
    delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
    engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
    memory: str | None = None,
) -> Baskets:
    """Open baskets from a path, a catalog's `table:NAME`, Python lists, or an Arrow, pandas, Polars or Spark table.

    >>> sales = {"receipt": [1, 1, 2], "product": ["milk", "egg", "milk"]}
    >>> basketry.read(sales, basket="receipt", item="product").summary["baskets"]
    2

    Args:
        items: The column that lists a basket's items, or several: A,B,C or FIRST..LAST.
        basket: The columns that name a basket.
        item: The item column, where a row is a basket and an item.
        lines: Each line is a basket, and there is no header.
        one_hot: Each column is an item, and each cell says yes, no or how many.
        categorical: Each cell is an item, named column=value.
        separator: What stands between items in a text column or a line.
        where: Keep the rows that meet this condition.
        weight: How many times each basket counts.
        probability: How sure each item is to be in its basket.
        value: What a row is worth, such as 'quantity * price'.
        quantity: Leave out an item whose sum in its basket is 0 or less.
        by: Answer for each group, with its own totals.
        label: Put each item's commonest name in this column beside it.
        labels: Put names beside items: a table of item and name.
        hierarchy: The items' categories: a table with the item first.
        level: Mine this column of hierarchy. May be repeated, with item for the items.
        date_column: Keep the rows of a window of days, by this column.
        window_days: The window's length.  [default: 1]
        date: The window's last day.  [default: today, UTC]
        date_format: How dates in text are spelt, such as %d/%m/%Y.
        decimal: The decimal mark of numbers in text.  [default: found]
        format: The files' format, if their names do not tell.
        delimiter: What stands between a CSV's cells.  [default: found]
        encoding: The encoding of text files.
        skip_rows: Lines to pass over at the top of each text file.
        sheet: The sheet of an Excel workbook.
        engine: Where to run.  [default: local]
        master: Spark master, or a Spark Connect sc:// address.
        threads: Worker threads.  [default: every core]
        memory: Memory to keep to, such as 2GB; on Spark, for each task.
    """

def gradual(
    table: Any, *, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
    columns: str | Iterable[str] = (), min_size: int = 2, max_size: int | None = None,
    solver: Literal['search', 'cdcl'] = 'search', seed: int = 0, limit: int | None = None, timeout: float | None = None,
    where: str | None = None, date_format: str | None = None, decimal: Literal['.', ','] | None = None,
    format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
    delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
    engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
    memory: str | None = None,
) -> Result:
    """Find the numeric columns that rise and fall together, in a file or an Arrow, pandas, Polars or Spark table.

    >>> people = {"age": [22, 35, 51], "loans": [3, 2, 0]}
    >>> basketry.gradual(people, min_count=3).to_arrow().select(["up", "down"]).to_pylist()
    [{'up': ['age'], 'down': ['loans']}]

    Args:
        min_count: Keep patterns that a chain of at least N rows follows.
        min_support: The same, as a share of the rows.
        columns: Use only these.  [default: all numeric]
        min_size: Keep patterns of at least N columns.
        max_size: Keep patterns of at most N columns.
        solver: Direct search, or the SAT encoding.
        seed: Seed of every random choice.
        limit: Stop after this many rows.
        timeout: Stop after this long, keeping what was found.
        where: Keep the rows that meet this condition.
        date_format: How dates in text are spelt, such as %d/%m/%Y.
        decimal: The decimal mark of numbers in text.  [default: found]
        format: The files' format, if their names do not tell.
        delimiter: What stands between a CSV's cells.  [default: found]
        encoding: The encoding of text files.
        skip_rows: Lines to pass over at the top of each text file.
        sheet: The sheet of an Excel workbook.
        engine: Where to run.  [default: local]
        master: Spark master, or a Spark Connect sc:// address.
        threads: Worker threads.  [default: every core]
        memory: Memory to keep to, such as 2GB; on Spark, for each task.
    """

def report(
    gold: Any, out: str | PathLike[str] = 'report.html', *, date: str | datetime.date | None = None, group: Any = (),
    overwrite: bool = False, min_count: int | None = None, min_support: Decimal | float | Fraction | None = None,
    items: str | Iterable[str] = (), basket: str | Iterable[str] = (), item: str | None = None, lines: bool = False,
    one_hot: bool = False, categorical: bool = False, separator: str | None = None, where: str | None = None,
    weight: str | None = None, probability: str | None = None, value: str | None = None, quantity: str | None = None,
    by: str | Iterable[str] = (), label: str | None = None, labels: Any = None, hierarchy: Any = None,
    level: str | Iterable[str] = (), date_column: str | None = None, window_days: int | None = None,
    date_format: str | None = None, decimal: Literal['.', ','] | None = None,
    format: Literal['parquet', 'delta', 'iceberg', 'csv', 'jsonl', 'dat', 'excel'] | None = None,
    delimiter: str | None = None, encoding: str = 'utf-8', skip_rows: int | None = None, sheet: str | None = None,
    engine: Literal['local', 'spark'] | None = None, master: str | None = None, threads: int | None = None,
    memory: str | None = None,
) -> str:
    """Write one HTML file that opens offline, and return its path.

    `gold` is a pipeline's output folder, or its schema as `table:NAME`. It may also be any input that `read` takes,
    or the baskets that it returns. Those are mined now, at thresholds that suit them.

    >>> basketry.report("gold", "today.html").endswith("/today.html")
    True

    Args:
        date: The run's date, or where an input's window ends.  [default: the latest run]
        group: Show this value of the run's `by`. May be repeated.
        out: The HTML file to write.
        overwrite: Replace an earlier report at out.
        min_count: Mine an input at this threshold.  [default: chosen]
        min_support: The same, as a share of the baskets.
        items: The column that lists a basket's items, or several: A,B,C or FIRST..LAST.
        basket: The columns that name a basket.
        item: The item column, where a row is a basket and an item.
        lines: Each line is a basket, and there is no header.
        one_hot: Each column is an item, and each cell says yes, no or how many.
        categorical: Each cell is an item, named column=value.
        separator: What stands between items in a text column or a line.
        where: Keep the rows that meet this condition.
        weight: How many times each basket counts.
        probability: How sure each item is to be in its basket.
        value: What a row is worth, such as 'quantity * price'.
        quantity: Leave out an item whose sum in its basket is 0 or less.
        by: Answer for each group, with its own totals.
        label: Put each item's commonest name in this column beside it.
        labels: Put names beside items: a table of item and name.
        hierarchy: The items' categories: a table with the item first.
        level: Mine this column of hierarchy. May be repeated, with item for the items.
        date_column: Keep the rows of a window of days, by this column.
        window_days: The window's length.  [default: 1]
        date_format: How dates in text are spelt, such as %d/%m/%Y.
        decimal: The decimal mark of numbers in text.  [default: found]
        format: The files' format, if their names do not tell.
        delimiter: What stands between a CSV's cells.  [default: found]
        encoding: The encoding of text files.
        skip_rows: Lines to pass over at the top of each text file.
        sheet: The sheet of an Excel workbook.
        engine: Where to run.  [default: local]
        master: Spark master, or a Spark Connect sc:// address.
        threads: Worker threads.  [default: every core]
        memory: Memory to keep to, such as 2GB; on Spark, for each task.
    """
