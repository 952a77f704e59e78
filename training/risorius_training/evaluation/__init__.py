"""Metrics, folds and intervals, all by person."""
