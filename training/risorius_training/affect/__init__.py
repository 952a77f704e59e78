"""Tellamekala et al. 2023: a GRU over per-frame features, with its comparisons and analyses."""
