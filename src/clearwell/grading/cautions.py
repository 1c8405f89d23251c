"""What a file holds that its grades leave out or take for granted."""

from collections.abc import Collection

import pandas as pd

from clearwell.messages import _, listed
from clearwell.tables import Samples
from clearwell.water.spelling import squash
from clearwell.water.standards import Standard


def cautions_about(
    samples: Samples, standard: Standard, register: pd.DataFrame | None, used: Collection[str]
) -> list[str]:
    """`used` names the columns that the grading reads."""
    texts, table = [], samples.table
    columns = [column for column in samples.columns if column.name in table]
    unsure = [column for column in columns if column.not_read_as in standard.limits and column.not_read_as not in table]
    if unsure:
        texts.append(
            _(
                "Not graded, since the reader could not be sure what they hold: {names}. See `columns`.",
                names=listed(column.header for column in unsure),
            )
        )
    unnamed = [column for column in columns if column.is_reading and not column.key and column.name not in used]
    if unknown := [column.header for column in unnamed if column not in unsure and table[column.name].notna().any()]:
        texts.append(
            _(
                "Not graded, since they were not recognised as any indicator: {names}. If the standard covers one, "
                "say what it is with `columns`.",
                names=listed(unknown, 30),
            )
        )
    if unshipped := [column.header for column in columns if column.key in standard.without_limits]:
        texts.append(
            _("Not graded, since Clearwell has no confirmed limit for them: {names}.", names=listed(unshipped))
        )
    if bare := [column.header for column in columns if column.key in standard.limits and column.assumed_basis]:
        texts.append(_("Taken as nitrogen, as in the standards: {names}.", names=listed(bare)))
    if standard.key == "gb5749" and "sample_type" in table and table["sample_type"].isin(["raw", "settled"]).any():
        texts.append(_("Raw and settled water are graded too, though the standard is for finished and tap water."))
    if register is not None:
        unlisted = [name for name in table["station"].unique() if squash(name) not in register.index]
        if unlisted:
            texts.append(_("Not in `register`: {names}.", names=listed(unlisted)))
    return texts
