"""Readings by time, station and indicator on one grid, with checks that use only the past."""
