"""Tests of whether items meet more often than the sizes of their baskets explain. docs/findings.md has the method."""
