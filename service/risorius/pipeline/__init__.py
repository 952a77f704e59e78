"""A frame's way from a picture to a result, and what a stream remembers between frames."""
