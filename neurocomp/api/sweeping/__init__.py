"""The parts of a sweep: its grid, its job and the workers that do it."""
