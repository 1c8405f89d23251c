"""The demo. All of its data is simulated, and says so."""
