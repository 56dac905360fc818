"""Gradual patterns in a numeric table: the more A, the less B.

Item 2c says that column c goes up, and item 2c + 1 that it goes down.
"""
