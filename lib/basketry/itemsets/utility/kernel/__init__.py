"""The search for sets of high value, after EFIM (Zida, Fournier-Viger, Lin, Wu and Tseng).

A node is an itemset with a table of the baskets that hold it. A row's *base* is what the itemset is worth there. Its
*top* is the most that any larger set can be worth: the base, and the positive values of the candidates. The sum of the
tops of an item's rows is EFIM's local utility. If it is below the floor, the item is in no answer. Taking such items
out lowers the tops, so the test is repeated until it finds little. Rows with the same candidates then become one, and
the candidates are put in a new order for the node's children.

`state` has the arrays, `sifting` narrows a node's candidates, `tables` builds its table, `subsets` has shortcuts for
small nodes, and `tree` walks the nodes.
"""
