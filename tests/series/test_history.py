import numpy as np
import pandas as pd
import pytest

from clearwell.series.history import lagged, latest, running_quantiles, smoothed


@pytest.mark.parametrize("seed", range(20))
def test_they_agree_with_pandas(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(0, 2, (int(rng.integers(1, 300)), 3)).round(seed % 3)
    x[rng.random(x.shape) < rng.choice([0, 0.2, 0.9])] = np.nan
    table, window = pd.DataFrame(x), int(rng.integers(2, 60))
    for share, found in zip((0, 0.1, 0.5, 1), running_quantiles(x, window, (0, 0.1, 0.5, 1), least=2), strict=True):
        np.testing.assert_allclose(found, table.rolling(window, min_periods=2).quantile(share), atol=1e-12)
    np.testing.assert_allclose(smoothed(x, window), table.ewm(span=window, ignore_na=True).mean(), atol=1e-12)
    np.testing.assert_array_equal(latest(x[:, 0], 2), table[0].ffill(limit=2))
    for steps in (-window, 0, window):
        np.testing.assert_array_equal(lagged(x, steps), table.shift(steps))
