"""How often the steps after MethylMix find what was planted, and nothing where nothing was.

python benchmarks/methylmix_truth.py [FIRST_SEED]
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
import planted

import cisomics as co

FIRST_SEED = int(sys.argv[1]) if len(sys.argv) > 1 else 0
SEEDS = range(FIRST_SEED, FIRST_SEED + 20)
SUBTYPES = {
    "3 of 100": ([100] * 3, False),
    "2, of 280 and 20": ([280, 20], False),
    "5, of 150 down to 15": ([150, 80, 40, 25, 15], False),
    "8 of 35": ([35] * 8, False),
    "3 pairs of siblings": ([50] * 6, True),
    "3 of 15": ([15] * 3, False),
}


def subtypes() -> None:
    """Count the cohorts with the right k, and give the worst adjusted Rand indices."""
    for (name, (sizes, nested)), n_features in product(SUBTYPES.items(), (100, 300)):
        rows = []
        for seed in SEEDS:
            adata = planted.dm_values(sizes, n_features, seed=seed, nested=nested)
            co.tl.consensus_cluster(adata)
            agreement = co.get.cluster_agreement(adata, ["consensus", "subtype"])["adjusted_rand"].item()
            rows.append((adata.obs["consensus"].nunique() == len(sizes), agreement))
        is_right, agreements = zip(*rows, strict=True)
        print(f"{name}, {n_features} features: right k in {sum(is_right)}; ARI {np.sort(agreements)[:4].round(2)}...")


def no_subtypes() -> None:
    """Count the cohorts of one group that are reported as such."""
    for kind in ("normal", "heavy", "states", "gradient", "graded states"):
        counts = []
        for shape in ((60, 500), (300, 10), (300, 200)):
            found = [co.tl.consensus_cluster(planted.no_subtypes(kind, *shape, seed), copy=True) for seed in SEEDS]
            counts.append(f"{sum(len(own.obs['consensus'].unique()) == 1 for own in found)} of {len(found)} at {shape}")
        print(f"No structure, {kind}: {', '.join(counts)}")


def enhancer_links() -> None:
    """Give the false-discovery proportion and the power of each rule."""
    rules = {
        "default": {"expression_test": "empirical"},
        "EpiMix's rule": {"expression_test": "empirical", "empirical_fdr": False},
        "pair test alone": {"expression_test": "pairs"},
    }
    for linked in (0.0, 0.1, 0.3, 1.0):
        rows = []
        for seed in SEEDS:
            mdata, genes, truth = planted.enhancers(linked=linked, seed=seed)
            co.pp.link_enhancers(mdata, genes)
            for rule, options in rules.items():
                co.tl.methylmix(mdata, links="enhancer_genes", **options)
                calls = set(co.get.methylmix(mdata).query("driver")[["feature", "gene"]].itertuples(index=False))
                rows.append((rule, len(calls - truth) / max(1, len(calls)), len(calls & truth) / max(1, len(truth))))
        table = pd.DataFrame(rows, columns=["rule", "fdp", "power"]).groupby("rule", sort=False)
        print(
            f"Enhancers, {linked:.0%} linked:", table.agg({"fdp": ["mean", "max"], "power": "mean"}).round(3), sep="\n"
        )


def across_cancers() -> None:
    """Give the share of each kind of gene in the joint map and among the pan-cancer genes, and a planted set's rank."""
    shares, ranks, n_false = [], [], 0
    for seed in SEEDS:
        mdata = planted.cancers(seed=seed)
        co.tl.methylmix(mdata, cohort="cancer")
        var, rng = mdata["methylation"].var, np.random.default_rng(seed)
        found = {
            "joint map": co.get.methylmix(mdata).query("driver"),
            "pan-cancer": co.get.methylmix_recurrence(mdata).query("pancancer"),
        }
        shares.append(
            pd.DataFrame({name: var["gene"].isin(own["gene"]) for name, own in found.items()}).set_index(var["kind"])
        )
        sets = {f"random {i}": rng.choice(var["gene"], 30, replace=False) for i in range(200)}
        co.tl.enrichment(mdata, sets | {"planted": [*var["gene"].iloc[:12], *var["gene"].iloc[-18:]]})
        table = co.get.enrichment(mdata)
        n_false += (table.loc[table["gene_set"] != "planted", "padj"] < 0.05).sum()
        combined = co.get.enrichment_combined(mdata).query("group == 'hyper'").set_index("gene_set")
        ranks.append((combined["pvalue"].rank()["planted"], (combined["padj"].drop("planted") < 0.05).sum()))
    print(pd.concat(shares).groupby("kind", observed=True).mean().round(3))
    print(f"The planted pathway is first in {sum(rank == 1 for rank, _ in ranks)} of {len(ranks)}.")
    n_combined = np.mean(ranks, axis=0)[1]
    print(f"Of 200 random sets, {n_false / len(SEEDS) / 12:.2f} pass in a list, and {n_combined:.1f} combined.")


def purity() -> None:
    """Give the share of drivers and of artefacts that are called."""
    for covariates in (None, "purity"):
        calls = []
        for seed in SEEDS:
            co.tl.methylmix(mdata := planted.impure(seed=seed), covariates=covariates)
            calls.append(co.get.methylmix(mdata)["driver"].to_numpy().reshape(2, -1).mean(axis=1))
        print("Covariates {}: {:.3f} of drivers, {:.3f} of artefacts".format(covariates, *np.mean(calls, axis=0)))


def signatures() -> None:
    """Give how often SAM calls any gene where none differs."""
    for flavor in ("default", "published"):
        n_with_calls = 0
        for seed in range(FIRST_SEED, FIRST_SEED + 400):
            adata = planted.no_subtypes("normal", 80, 2000, seed)
            adata.obs["group"] = np.arange(80) < 25
            co.tl.signatures(adata, "group", flavor=flavor)
            n_with_calls += co.get.signatures(adata).query("group == 'True'")["significant"].any()
        print(f"SAM, {flavor}: calls in {n_with_calls / 400:.3f} of null cohorts")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "No structure")
    for check in (subtypes, no_subtypes, enhancer_links, across_cancers, purity, signatures):
        check()
