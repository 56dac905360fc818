"""Constraints on itemsets: parsed from Python's syntax, never evaluated, and compiled to bounds on sums."""
