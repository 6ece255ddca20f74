"""Training methods, validation and advice."""
