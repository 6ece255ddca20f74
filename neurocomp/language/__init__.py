"""Circuit files and expectations."""
