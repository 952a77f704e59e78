"""The bundle format, the default bundle, and the face networks."""
