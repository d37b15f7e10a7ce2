"""Recurrence and subtypes in the DM-values of 24 TCGA cohorts, beside what the paper reports for 12 of them.

python benchmarks/methylmix_tcga.py
"""

import warnings

import pandas as pd

import cisomics as co

PAPER = ["BLCA", "BRCA", "COAD", "GBM", "HNSC", "KIRC", "LAML", "LUAD", "LUSC", "OV", "READ", "UCEC"]
NAMED_GENES = ["ZNF135", "ZNF354C", "ZNF415", "ZNF542", "ZNF671", "ZSCAN18", "TMEM25", "MAGEA4"]

warnings.filterwarnings("ignore", "No structure")
cohorts = co.datasets.tcga_dm_values()
for names in (PAPER, list(cohorts)):
    table = co.get.methylmix_recurrence({name: cohorts[name] for name in names})
    print(f"{len(names)} cohorts:", table.query("pancancer")["direction"].value_counts().to_dict())
    table["rank"] = table.groupby("direction")["n_cohorts"].rank(method="min", ascending=False)
    print(table[table["gene"].isin(NAMED_GENES)][["gene", "direction", "n_cohorts", "rank", "prevalence"]].round(2))

for name, dm in cohorts.items():
    co.tl.consensus_cluster(dm)
    values = dm.to_df()
    shares = pd.DataFrame(
        {
            "n": 1,
            "hyper": (values > 0).mean(axis=1),
        }
    )
    # EPM2AIP1 shares its promoter with MLH1.
    silenced = values.filter(["MLH1", "EPM2AIP1"]) > 0
    by_class = shares.join(silenced).groupby(dm.obs["consensus"], observed=True).sum()
    by_class["hyper"] /= by_class["n"]
    chosen = co.get.consensus(dm).query("chosen")[["separation", "distance"]].round(2).to_numpy().ravel()
    print(f"{name}: k = {len(by_class)}, separation and distance {chosen};", by_class.round(2).to_dict("list"))
