"""Compare COCOA with thresholding the loci and Fisher's test, by how they rank a planted set as its effect weakens.

    python benchmarks/cocoa_power.py [--cohorts N] [--figure docs/figures/cocoa-power.png]

One of the 91 ENCODE sets is made to follow the target, in simulated cohorts of 60 on the 450K array. It needs
`CISOMICS_DATA` and the `data` extra.
"""

import argparse
from collections.abc import Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from array_methylome import Array
from scipy import special, stats

import cisomics as co
from cisomics._genome import Intervals
from cisomics._genome.overlap import LocusIndex, Overlap

N_SAMPLES = 60
# For a share of the set's regions, the shifts in logit for one standard deviation of the target.
EFFECTS = {1.0: (0.4, 0.2, 0.1, 0.05, 0.04, 0.03, 0.02, 0), 0.1: (1.0, 0.5, 0.25, 0.15, 0.1, 0.075, 0.05, 0)}
STYLES = {
    "COCOA, by z_specific": ("#0072B2", "o-"),
    "COCOA, by score": ("#56B4E9", "s--"),
    "Fisher, loci at FDR 0.05": ("#D55E00", "^-"),
    "Fisher, loci at p < 0.01": ("#E69F00", "v--"),
}


def fisher(is_hit: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
    """Return -log p of each set's enrichment in the chosen loci, against all loci."""
    hits, sizes = np.array([(is_hit[loci].sum(), len(loci)) for loci in members]).T
    return -stats.hypergeom.logsf(hits - 1, len(is_hit), is_hit.sum(), sizes)


def one_cohort(array: Array, overlaps: list[Overlap], rng: np.random.Generator) -> Iterator[dict]:
    """Plant a random set at each strength, and give its rank by each method. Ties share their mean rank."""
    adata, planted = array.simulate(N_SAMPLES, rng), rng.integers(len(overlaps))
    adata.obs["target"] = target = rng.standard_normal(N_SAMPLES)
    members, own, plain = [np.unique(overlap.loci) for overlap in overlaps], overlaps[planted], adata.X
    for share, effects in EFFECTS.items():
        loci = np.unique(own.loci[np.repeat(rng.random(len(own.regions)) < share, np.diff(own.offsets))])
        for effect in effects:
            adata.X = plain.copy()
            adata.X[:, loci] = special.expit(special.logit(plain[:, loci]) + effect * target[:, None])
            co.tl.cocoa(adata, array.sets, "target", n_permutations=1, n_jobs=1)
            r = adata.varm["cocoa"][:, 0] / adata.X.std(axis=0, ddof=1) / target.std(ddof=1)
            pvalues = 2 * special.stdtr(N_SAMPLES - 2, -np.abs(r) * np.sqrt((N_SAMPLES - 2) / (1 - r * r)))
            table, called = co.get.cocoa(adata), stats.false_discovery_control(pvalues) < 0.05
            evidence = (table["z_specific"], table["score"], fisher(called, members), fisher(pvalues < 0.01, members))
            for method, values in zip(STYLES, evidence, strict=True):
                rank = stats.rankdata(-np.asarray(values))[planted]
                yield {"share": share, "effect": effect, "method": method, "rank": rank, "first": rank == 1}


def draw(ranks: pd.DataFrame, path: str) -> None:
    """Plot the geometric mean of the rank against the effect."""
    figure, axes = plt.subplots(1, 2, figsize=(8.5, 3.6), sharey=True, layout="constrained")
    for ax, (share, effects) in zip(axes, EFFECTS.items(), strict=True):
        means = ranks[ranks["share"] == share].pivot_table("rank", "effect", "method", stats.gmean).loc[list(effects)]
        for method, (color, style) in STYLES.items():
            ax.plot(means[method].to_numpy(), style, color=color, label=method, markersize=5)
        ax.set_xticks(range(len(effects)), [f"{effect:g}" for effect in effects])
        ax.set(xlabel="Shift in logit per SD of the target", yscale="log", ylim=(60, 0.85))
        ax.set_title(f"{share:.0%} of the set's regions respond", loc="left")
        ax.spines[["top", "right"]].set_visible(False)
    axes[0].set_yticks([1, 2, 5, 10, 20, 50], [1, 2, 5, 10, 20, 50])
    axes[0].set_ylabel("Planted set's rank of 91\n(geometric mean)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False, fontsize=9)
    figure.savefig(path, dpi=110)


def main() -> None:
    """Print the ranks, and how often the planted set comes first."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cohorts", type=int, default=30)
    parser.add_argument("--figure")
    args, array = parser.parse_args(), Array()
    index = LocusIndex(Intervals.from_table(array.var, source="The array"), np.arange(len(array.var)))
    overlaps = [index.overlap(array.sets.intervals(name)) for name in array.sets]
    cohorts = (one_cohort(array, overlaps, np.random.default_rng(seed)) for seed in range(args.cohorts))
    ranks = pd.DataFrame([row for cohort in cohorts for row in cohort])
    for column, summary in (("rank", stats.gmean), ("first", "mean")):
        print(column, ranks.pivot_table(column, ["share", "effect"], "method", summary).round(2).to_string(), sep="\n")
    if args.figure:
        draw(ranks, args.figure)


if __name__ == "__main__":
    main()
