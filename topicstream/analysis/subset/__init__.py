"""Chooses documents by keywords, by example, or by what is known of them. `selection.subset` is the way in."""
