"""Learning from tables: scaling, the members of a blend, and model files."""
