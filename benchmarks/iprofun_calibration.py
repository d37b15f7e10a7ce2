"""Measure iProFun's error rates where the truth is known: python benchmarks/iprofun_calibration.py."""

import pandas as pd

import cisomics as co


def iprofun() -> None:
    """Compare calls with the simulation's true effects, over six cohorts of each size."""
    keys, calls = ["predictor", "feature", "gene", "outcome"], []
    for n_samples in (80, 200):
        for seed in range(6):
            mdata, _ = co.datasets.simulate(n_samples=n_samples, rng=seed)
            truth = mdata.uns["truth"]["iprofun"].astype(dict.fromkeys(keys, str)).rename(columns={"beta": "effect"})
            for flavor in ("default", "published"):
                co.tl.iprofun(mdata, covariates=["age", "purity"], flavor=flavor)
                hits = co.get.iprofun(mdata).query("significant").merge(truth, on=keys)
                calls.append(hits.assign(n_samples=n_samples, flavor=flavor, false=hits["effect"] == 0))
    table = pd.concat(calls)
    rates = table.pivot_table("false", ["flavor", "n_samples"], ["predictor", "outcome"], margins=True)
    print("False-discovery proportion", rates.round(3).to_string(), sep="\n")


if __name__ == "__main__":
    iprofun()
