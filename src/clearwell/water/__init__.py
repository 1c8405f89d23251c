"""What is known about water: indicators, their units, and the standards that grade them."""
