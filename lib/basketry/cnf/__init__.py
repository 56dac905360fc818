"""CNF compression: clauses are baskets, and a set of literals that many of them share becomes one variable."""
