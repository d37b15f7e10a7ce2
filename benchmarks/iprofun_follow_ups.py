"""Check iProFun's follow-ups where the truth is known: python benchmarks/iprofun_follow_ups.py [FIRST_SEED]."""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from proteogenomes import Setting, along_genome, cohort, scored

import cisomics as co

DECOYS = ["methylated but silent", "copy number alone", "confounded by purity"]


def places(seed: int, planted: str | None) -> dict[str, float]:
    """Test the arms and hotspots of one cohort."""
    mdata = along_genome(seed, planted)
    co.tl.iprofun(mdata, n_permutations=20, n_jobs=1)
    for tool in (co.tl.iprofun_arms, co.tl.iprofun_hotspots):
        tool(mdata, n_permutations=1000, n_jobs=1)
    arms, hotspots = co.get.iprofun_arms(mdata), co.get.iprofun_hotspots(mdata)
    if planted:
        arms, hotspots = arms.query("arm == '1p'"), hotspots.query("arm == '1p'")
    found = {
        f"{name} < {level}": (arms[name] < level).mean()
        for name in ("pvalue", "pvalue_plain")
        for level in (0.05, 0.01)
    }
    found |= {f"any {name} < 0.05": (arms[name] < 0.05).any() for name in ("padj", "padj_plain")}
    return found | {"any hotspot": len(hotspots) > 0, "any hotspot with p < 0.05": (hotspots["pvalue"] < 0.05).any()}


def evidence(seed: int, n_samples: int) -> dict[str, float]:
    """Rank the simulated cohort's genes."""
    mdata, _ = co.datasets.simulate(n_samples=n_samples, rng=seed)
    co.tl.methylmix(mdata, covariates="purity", n_jobs=1)
    co.tl.iprofun(mdata, covariates=["age", "purity"], n_jobs=1)
    table = co.get.gene_evidence(mdata)
    roles = mdata.uns["truth"]["genes"].astype(str).set_index("gene")["role"][table.index].to_numpy()
    planted, decoys = np.flatnonzero(roles == "methylation cascade"), np.flatnonzero(np.isin(roles, DECOYS))
    is_testable = (table[["methylation_protein", "methylation_phospho"]] != "not tested").all(axis=1).to_numpy()
    testable = planted[is_testable[planted]]
    return {
        "planted": len(planted),
        "measured on all traits": len(testable),
        "share of as many top genes that is planted": np.isin(np.arange(len(testable)), planted).mean(),
        "share of those measured ahead of every decoy": (testable < decoys[0]).mean(),
        "share of all ahead of every decoy": (planted < decoys[0]).mean(),
        "rank of the first decoy": decoys[0] + 1,
    }


def error_and_power(seed: int, setting: Setting, proportion: float | None = None) -> pd.Series:
    """Return the FDP and power with this alternative proportion or, without one, from summary statistics."""
    mdata, truth = cohort(setting, seed)
    options = {"alternative_proportion": proportion} if proportion else {"n_permutations": 0, "max_fdr": 1}
    with warnings.catch_warnings(action="ignore"):
        co.tl.iprofun(mdata, covariates="purity", n_jobs=1, **options)
        result = mdata if proportion else co.tl.iprofun_from_stats(co.get.iprofun(mdata), n_jobs=1)
    calls = scored(co.get.iprofun(result), truth).eval("hit = significant & true")
    counts = calls.groupby(["predictor", "outcome"])[["significant", "true", "hit"]].sum()
    false = counts["significant"] - counts["hit"]
    return pd.concat({"fdp": false / counts["significant"].clip(1), "power": counts["hit"] / counts["true"].clip(1)})


def main(first: int) -> None:
    """Print the means over cohorts."""
    with ProcessPoolExecutor() as pool:

        def over(work: partial, count: int) -> pd.DataFrame:
            return pd.DataFrame(pool.map(work, range(first, first + count))).astype(float)

        cases = {"no enrichment": (None, 400), "an arm planted": ("1p", 40), "a hotspot planted": ("hotspot", 40)}
        rates = {name: over(partial(places, planted=planted), count).mean() for name, (planted, count) in cases.items()}
        print(pd.DataFrame(rates).round(3), flush=True)
        for n_samples in (80, 200):
            print(
                f"{n_samples} tumours",
                over(partial(evidence, n_samples=n_samples), 20).agg(["mean", "min"]).T.round(3),
                sep="\n",
                flush=True,
            )
        changes = {"correlated at 0.8": {"correlation": 0.8}, "heavy tails": {"heavy_tails": True}}
        settings = {
            f"from statistics, {name}, signal {signal}": partial(
                error_and_power, setting=Setting(signal=signal, **change)
            )
            for name, change in changes.items()
            for signal in (0, 0.03, 0.25)
        } | {
            f"alternative proportion {share}": partial(error_and_power, setting=Setting(signal=0.25), proportion=share)
            for share in (0.01, 0.05, 0.2, 0.5)
        }
        for name, work in settings.items():
            means = over(work, 100 if name.startswith("from") else 30).mean()
            worst = means["fdp"].groupby(level=0).max().round(2).to_dict()
            print(f"{name}: highest FDP {worst}, mean power {means['power'].drop('mutation').mean():.2f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 0)
