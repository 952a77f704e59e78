"""A whole study: its sheet, baselines, tables and report."""
