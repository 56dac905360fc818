"""Charts as plain SVG, for notebooks and for the report."""
