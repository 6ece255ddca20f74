"""Tables of examples: reading them as people save them, feeding them to a circuit, and writing results."""
