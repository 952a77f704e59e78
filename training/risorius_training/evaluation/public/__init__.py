"""Scores of a bundle on public sets of real faces, and the report that shows them."""
