"""What a sweep found, as a table and as a plot."""
