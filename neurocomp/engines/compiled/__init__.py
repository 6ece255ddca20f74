"""The compiled engine: replays the firings over many rows at a time, in vector lanes."""
