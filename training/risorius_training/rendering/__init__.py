"""Labelled pictures of faces: the ICT head, skinned from resting photos and moved by AUs."""
