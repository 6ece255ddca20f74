"""The compiled engine: a circuit as instructions for kernels that work on vectors."""
