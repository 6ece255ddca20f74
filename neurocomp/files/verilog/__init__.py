"""Chips in Verilog that match the emulator bit for bit and tick for tick."""
