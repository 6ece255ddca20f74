"""The shipped example circuits."""
