"""How the default model is made: render, describe, learn features, fit IRKR."""
