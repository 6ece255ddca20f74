"""The token engine's timing without its values, for machines on which automata compete for units."""
