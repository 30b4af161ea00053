"""Timings beside peers. Not in the wheel; docs/speed.md gives the method."""
