"""What short histories gain from their network: each station of a file backtested with the others, and alone.

    python benchmarks/pooling.py FILE TARGET...

The ratio is the geometric mean, over the stations, of the error with the network to the error alone.
"""

import sys

import numpy as np
import pandas as pd

import clearwell

HORIZON = 3


def main(file, *targets):
    table, rows = clearwell.read(file).table, {}
    for target in targets:
        own = table.filter(["time", "station", target, f"{target}_flag"])
        together = clearwell.backtest(own, target, HORIZON).overview.set_index("station")["mae"]
        alone = pd.Series(
            {
                name: clearwell.backtest(own[own["station"] == name], target, HORIZON).skill.mae
                for name in together.index
            }
        )
        ratios = (together / alone)[(together > 0) & (alone > 0)]
        rows[target] = {"stations": len(ratios), "changed": ratios.ne(1).sum(), "ratio": np.exp(np.log(ratios).mean())}
    results = pd.DataFrame.from_dict(rows, orient="index")
    print(results.round(3).to_string())
    print(f"Over the targets: {np.exp(np.log(results['ratio']).mean()):.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
