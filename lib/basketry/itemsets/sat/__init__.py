"""Itemsets as the models of propositional formulas (Jabbour, "SAT-Based Data Mining", 2019)."""
