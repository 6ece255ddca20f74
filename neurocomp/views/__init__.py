"""Diagrams, the viewer, plots and terminal reports."""
