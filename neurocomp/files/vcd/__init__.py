"""Waveforms as a value change dump (IEEE 1364), in which one unit of time is one tick."""
