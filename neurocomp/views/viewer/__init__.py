"""The tick-by-tick viewer: one HTML file that replays a run on its diagram."""
