"""The jobs that the front doors offer."""

from clearwell.parameters import reworded


def in_titles(text: str) -> str:
    """Word the parameters in a text for a page or a workbook."""
    return reworded(text, lambda mention: f"“{mention.name}”")
