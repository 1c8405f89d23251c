"""Compare the quality flags with the corrections that the Logan River Observatory's technicians made.

python benchmarks/flag_agreement.py ../shared/files/public/logan-sonde.csv
"""

import sys

import pandas as pd

import clearwell


def main(path):
    file = pd.read_csv(path)
    rows = {}
    for name in (column.removesuffix("_cor") for column in file if column.endswith("_cor")):
        raw, corrected = file[name], file[f"{name}_cor"]
        table = clearwell.read(pd.DataFrame({"time": file.iloc[:, 0], "reading": raw})).table
        flags = table.set_index("time").get("reading_flag", pd.Series(dtype=str))
        flagged = pd.to_datetime(file.iloc[:, 0]).isin(flags.index[flags.ne("")])
        # Drift is corrected by a slowly changing offset; an edit of single readings leaves that offset.
        offset = corrected - raw
        jump = (offset - offset.rolling(97, center=True, min_periods=1).median()).abs()
        edited = jump > 3 * raw.diff().abs().quantile(0.9)
        rows[name] = {
            "reviewed": corrected.notna().sum(),
            "changed": (offset.abs() > 1e-6).sum(),
            "edited singly": edited.sum(),
            "flagged": flagged.sum(),
            "both": (edited & flagged).sum(),
        }
    print(f"{len(file):,} rows\n{pd.DataFrame(rows).T}")


if __name__ == "__main__":
    main(*sys.argv[1:])
