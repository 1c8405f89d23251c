"""Weekly samples, with what laboratories write: qualifiers, replicates and their own units."""

import numpy as np
import pandas as pd
import pytest

import clearwell
from clearwell import InputError


def weekly(header, *ending, usual=None, freq="7D"):
    cells = [*(usual or np.random.default_rng(0).normal(0.3, 0.04, 60).round(3)), *ending]
    return pd.DataFrame({"time": pd.date_range("2023-01-02", periods=len(cells), freq=freq), header: cells})


@pytest.mark.parametrize(("count", "state"), [(0, "clear"), (1, "watch"), (2, "warning")])
def test_a_detection_of_e_coli_is_beyond_a_limit_of_none(count, state):
    table = weekly("E. coli (MPN/100mL)", *["检出"] * count, usual=["未检出"] * 60)
    result = clearwell.forecast(table, "e_coli", 2, limit="pass", standard="gb5749")
    assert (result.state, result.table["p_any"].isna().all()) == (state, count > 0)


@pytest.mark.parametrize("pair", [("<0.025", "1.8"), ("0.3", ">1.2"), ("1.1", "0.3")])
def test_a_replicate_hides_no_exceedance(pair):
    table = weekly("nh3n", *pair).astype({"nh3n": str})
    table.loc[61, "time"] = table["time"][60]
    assert clearwell.forecast(table, "nh3n", 2, limit=1).state == "watch"


def test_a_low_replicate_is_seen_too():
    table = weekly("free_chlorine", 0.02, 0.3)
    table.loc[61, "time"] = table["time"][60]
    assert clearwell.forecast(table, "free_chlorine", 2, limit=0.1).state == "watch"


def test_sampling_again_within_the_week_confirms():
    table = weekly("nh3n", 1.3, 1.4, 1.5)
    table.loc[60:, "time"] = pd.date_range(table["time"][60], periods=3)
    assert clearwell.forecast(table, "nh3n", 2, limit=1).facts["reason"] == "confirmed"


def test_a_limit_in_the_files_own_unit_is_not_taken_for_milligrams():
    table = weekly("Lead (ug/L)").assign(**{"Lead (ug/L)": lambda rows: 50 * rows["Lead (ug/L)"]})
    with pytest.raises(InputError, match="Give `limit` in mg/L"):
        clearwell.forecast(table, "Lead (ug/L)", limit=10)
    assert clearwell.forecast(table, "Lead (ug/L)", limit=0.01).state == "warning"


def test_a_step_finer_than_the_samples_gives_no_false_warning():
    result = clearwell.forecast(weekly("nh3n", freq="14D"), "nh3n", 2, step="7d", limit=1)
    assert (result.state, result.table.notna().all(axis=None), result.table["p_any"].max() < 0.1) == (
        "unknown",
        True,
        True,
    )


def test_a_horizon_that_no_reading_ever_fell_in_is_refused():
    with pytest.raises(InputError, match="longer `step` or `horizon`"):
        clearwell.forecast(weekly("nh3n", freq="14D"), "nh3n", 1, step="7d")


def test_a_row_that_is_copied_confirms_nothing():
    table = weekly("nh3n", 0.6, 0.9, 1.05)
    assert clearwell.forecast(pd.concat([table, table.tail(1)]), "nh3n", limit=1).facts["reason"] != "confirmed"


@pytest.mark.parametrize("weeks", [2, 4, 8])
def test_a_short_history_follows_a_confirmed_shift(weeks):
    table = clearwell.forecast(weekly("nh3n", *np.linspace(1.4, 1.5, weeks)), "nh3n", 1, limit=1).table
    assert (table["forecast"][0], table["p_any"][0] > 0.5) == (1.5, True)


def test_a_high_chance_that_rests_on_too_few_errors_is_not_a_mere_watch():
    table = weekly("do", usual=(np.linspace(9, 5.6, 19) + np.random.default_rng(0).normal(0, 0.1, 19)).tolist())
    result = clearwell.forecast(table, "do", 13, limit=5)
    assert (result.table["p_any"].iloc[-1] > 0.5, result.state in ("warning", "unknown")) == (True, True)


def test_an_old_row_with_two_slips_is_not_the_newest():
    table = weekly("ph", usual=np.random.default_rng(0).normal(7.5, 0.1, 60).round(2).tolist(), freq="D")
    table.loc[2] = [pd.Timestamp("2062-01-04"), 62.4]
    assert clearwell.forecast(table, "ph", 3, limit="III").state == "clear"
