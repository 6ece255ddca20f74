"""Machines and their number formats."""
