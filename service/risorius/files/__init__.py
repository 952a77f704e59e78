"""Recordings, photos and cameras in; tables, reports and annotated videos out."""
