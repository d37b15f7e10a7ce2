"""Measure iProFun's false-discovery proportion and power where the truth is known.

    python benchmarks/iprofun_calibration.py [FIRST_SEED] [--save FILE]

Each setting and share of signal starts with 40 cohorts. It gets more, up to 280, while the FDP of any predictor and
trait is within two standard errors of 0.10 or above it.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
from proteogenomes import Setting, cohort, scored

import cisomics as co

SETTINGS = {
    "100 samples": Setting(),
    "30 samples": Setting(n_samples=30),
    "500 samples": Setting(n_samples=500, strength=0.4),
    "weak effects": Setting(strength=0.5),
    "traits correlated at 0.8": Setting(correlation=0.8),
    "heavy tails": Setting(heavy_tails=True),
    "60% missing": Setting(missing=0.6),
    "near-constant CpGs": Setting(flat_cpgs=0.6),
    "1 to 200 CpGs": Setting(most_cpgs=200, n_genes=120),
    "all at once": Setting(n_samples=60, correlation=0.7, heavy_tails=True, missing=0.6, flat_cpgs=0.5, most_cpgs=20),
}
SIGNALS = (0, 0.03, 0.25, 0.9)
CELL, LIMIT = ["predictor", "outcome"], 0.1
BATCH, MOST_COHORTS = 40, 280
# The separate analysis is tried at all these limits on its FDR, to find its power at the same realised error.
LEVELS = np.geomspace(0.002, 0.5, 25)


def measure(setting: Setting, seed: int) -> pd.DataFrame:
    """Return the FDP and power of each predictor and trait, for each way of calling."""
    mdata, truth = cohort(setting, seed)
    with warnings.catch_warnings(action="ignore"):
        co.tl.iprofun(mdata, covariates="purity", n_jobs=1)
    table = scored(co.get.iprofun(mdata), truth)
    is_joint = table["method"] == "joint"
    unlimited = (((table["posterior"] > 0.75) & (table["efdr"] < 0.1)) | (table["fwer"] < 0.1)) & table["direction_ok"]
    calls = {("default", 0): table["significant"], ("no limit on fdr", 0): unlimited}
    calls["separate", 0] = table["separate_significant"]
    for level in LEVELS:
        calls["separate at", level] = is_joint & (table["separate_fdr"] <= level)
    called, cells = pd.DataFrame(calls).rename_axis(columns=["rule", "level"]), [table[name] for name in CELL]
    n_called, n_true = called.groupby(cells).sum(), called.mul(table["true"], axis=0).groupby(cells).sum()
    power = n_true.div(table["true"].groupby(cells).sum().replace(0, np.nan), axis=0)
    rates = {"fdp": (n_called - n_true) / n_called.clip(1), "power": power}
    return pd.DataFrame({name: own.unstack(CELL) for name, own in rates.items()}).reset_index()  # noqa: PD010


def until_clear(pool: ProcessPoolExecutor, setting: Setting, first_seed: int) -> pd.DataFrame:
    """Return the means over cohorts, and the FDP's standard error."""
    parts: list[pd.DataFrame] = []
    while True:
        seeds = range(first_seed + len(parts), first_seed + len(parts) + BATCH)
        parts += pool.map(measure, [setting] * BATCH, seeds)
        by_cell = pd.concat(parts).groupby(["rule", "level", *CELL])
        means = by_cell.mean().assign(se=by_cell["fdp"].sem(), cohorts=len(parts))
        if len(parts) >= MOST_COHORTS or (means.loc["default"].eval("fdp + 2 * se") <= LIMIT).all():
            return means.reset_index()


def power_at(curve: pd.DataFrame, fdp: float) -> float:
    """Read a method's power off its curve, at a realised FDP."""
    return np.interp(fdp, np.maximum.accumulate(curve["fdp"]), curve["power"])


def report(table: pd.DataFrame) -> None:
    """Print the worst FDP of each setting, and the power of both analyses at the default's realised FDP."""
    default = table.query("rule == 'default'")
    print(
        "Highest FDP over the traits",
        default.pivot_table("fdp", "setting", ["predictor", "signal"], "max", sort=False).round(2).to_string(),
        sep="\n",
    )
    worst = table.query("level == 0").pivot_table("fdp", "setting", ["rule", "predictor"], "max", sort=False)
    print("Highest FDP over traits and signals", worst.round(3).to_string(), sep="\n")
    print(
        "Worst cells",
        default.nlargest(8, "fdp").round(3).to_string(),
        f"Mean FDP {default['fdp'].mean():.3f}",
        sep="\n",
    )
    keys, rows = ["setting", "signal", *CELL], []
    curves = dict(list(table.query("rule == 'separate at'").groupby(keys)))
    for row in default.query("signal > 0.1 and predictor != 'mutation'").to_dict("records"):
        rows.append(
            row | {"joint": row["power"], "separate": power_at(curves[tuple(row[key] for key in keys)], row["fdp"])}
        )
    power = pd.DataFrame(rows).pivot_table(["joint", "separate"], "setting", CELL, sort=False)
    print(
        "Power at the same realised FDP",
        power.reorder_levels([1, 2, 0], axis=1).sort_index(axis=1).round(2).to_string(),
        sep="\n",
    )


def main() -> None:
    """Run every setting, on all cores."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first_seed", nargs="?", type=int, default=0)
    parser.add_argument("--save", help="write every cell to this CSV file")
    args, parts = parser.parse_args(), []
    with ProcessPoolExecutor() as pool:
        for name, setting in SETTINGS.items():
            for signal in SIGNALS:
                found = until_clear(pool, replace(setting, signal=signal), args.first_seed + MOST_COHORTS * len(parts))
                parts.append(found.assign(setting=name, signal=signal))
                worst = found.query("rule == 'default'")["fdp"].max()
                print(f"{name}, signal {signal}: {found['cohorts'].max()} cohorts, FDP up to {worst:.3f}", flush=True)
    table = pd.concat(parts, ignore_index=True)
    if args.save:
        table.to_csv(args.save, index=False)
    report(table)


if __name__ == "__main__":
    main()
