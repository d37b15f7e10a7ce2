"""What both the terminal and the report say of a result."""

import pandas as pd


def leading_sets(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the significant rows, by target and falling score, with one for each group of near-duplicates."""
    hits = table[table["significant"]].assign(order=lambda own: pd.factorize(own["target"])[0])
    hits = hits.sort_values(["order", "score"], ascending=[True, False])
    return hits[hits["group"].isna() | ~hits.duplicated(["target", "group"])]


def gene_counts(table: pd.DataFrame) -> pd.DataFrame:
    """Count the genes that were `tested`, `called` and a `cascade`, by predictor and outcome."""
    rows = table.dropna(subset="beta")
    genes = rows[["predictor", "outcome"]].assign(
        tested=rows["gene"], called=rows["gene"].where(rows["significant"]), cascade=rows["gene"].where(rows["cascade"])
    )
    return genes.groupby(["predictor", "outcome"]).nunique().reindex(_pairs(table)).dropna().astype(int)


def _pairs(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(table[["predictor", "outcome"]].drop_duplicates())
