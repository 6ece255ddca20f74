"""What a run asks of a machine: its units, its storage and its number format."""
