"""A simulated plant, and the comparison of control schemes on it. The controller never imports this."""
