"""Running the controllers against a plant. The commissioning page of the manual gives the PLC's side."""
