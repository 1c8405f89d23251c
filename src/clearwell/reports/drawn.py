"""For a result that comes with its figures already drawn, or has none."""

from typing import Any

import plotly.graph_objects as go


def figures(result: Any) -> list[go.Figure]:
    return getattr(result, "figures", [])
