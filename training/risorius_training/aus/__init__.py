"""Nicolle 2016 on a user's corpus: training, adapting, ablations and their report."""
