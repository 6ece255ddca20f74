"""The token engine, the compiled engine, and the emulator that drives them."""
