import numpy as np
import pandas as pd
import pytest

import clearwell


def sensor(seed, rows=600, decimals=2):
    rng = np.random.default_rng(seed)
    values = 8 + np.sin(np.arange(rows) * np.pi / 12) + np.cumsum(rng.normal(0, 0.03, rows)) + rng.normal(0, 0.05, rows)
    return pd.DataFrame({"time": pd.date_range("2024-01-01", periods=rows, freq="h"), "do": values.round(decimals)})


def flagged(table):
    table = clearwell.read(table).table.sort_values("time", ignore_index=True)
    flags = table.get("do_flag", pd.Series(dtype=str))
    return {flag: list(rows) for flag, rows in flags.groupby(flags).groups.items() if flag}


@pytest.mark.parametrize("decimals", [1, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_a_sound_sensor_is_not_flagged(seed, decimals):
    assert flagged(sensor(seed, decimals=decimals)) == {}


def test_each_fault_is_flagged_in_any_row_order_and_its_value_kept():
    table = sensor(0)
    table.loc[100, "do"] = 14
    table.loc[201:220, "do"] = table.loc[200, "do"]
    table.loc[[305, 306, *range(401, 415)], "do"] = np.nan
    table["do"] = table["do"].interpolate()
    table.loc[500, "do"] = 99
    expected = {
        "spike": [100],
        "stuck": [*range(201, 221)],
        "filled": [305, 306, *range(401, 415)],
        "impossible: 99": [500],
    }
    assert flagged(table.sample(frac=1, random_state=0)) == expected
    assert clearwell.read(table).table["do"].equals(table["do"].mask(table.index == 500))


def test_a_filled_gap_is_found_after_rounding():
    table = sensor(1)
    table.loc[127:137, "do"] = np.nan
    found = flagged(table.assign(do=table["do"].interpolate().round(2)))
    assert set(range(127, 138)) <= set(found["filled"]) <= set(range(125, 140))


def test_stations_are_judged_apart():
    low, high = sensor(0).assign(station="a"), sensor(1).assign(station="b", do=lambda table: table["do"] + 9)
    assert flagged(pd.concat([low, high.iloc[::40]])) == {}


def test_dry_spells_non_detects_and_pure_lines_are_not_faults():
    table = sensor(0).assign(rain=lambda table: (table.index % 90 == 0) * 0.0, count=range(600), hg="<0.001")
    read = clearwell.read(table).table
    assert [name for name in read if name.endswith("_flag")] == ["hg_flag"]
    assert set(read["hg_flag"]) == {"<"}
