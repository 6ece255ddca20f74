"""Marking a person's own working against exact values, and against what follows from their earlier ones."""
