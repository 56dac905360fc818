"""The direct search: a depth-first walk over itemsets that can pause, split and resume.

`tree` decides what to visit and what to emit. Each node keeps its baskets in the form that suits them, and its
descendants move down this list as their baskets get fewer and denser:

- `lists`: a list of items for each basket, while they are sparse;
- `columns`: a bitset of baskets for each item;
- `masks`: one word of items for each distinct basket, finished by `table`.
"""
