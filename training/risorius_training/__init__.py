"""Estimators, corpora, rendering and evaluation."""
