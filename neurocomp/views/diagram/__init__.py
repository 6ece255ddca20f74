"""Schematic diagrams: circuit -> sheet of parts -> symbols -> layout -> scene -> SVG, PNG, PDF or DOT."""
