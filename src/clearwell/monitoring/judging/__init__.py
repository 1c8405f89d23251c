"""How each place stands, from its readings. Nothing here writes."""
