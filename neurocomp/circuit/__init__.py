"""The circuit: kinds of automata, the graph, the builder and the dual."""
