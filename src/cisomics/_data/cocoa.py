"""What `tl` and `get` share about COCOA's stored tables."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics._data.tables import read_table


def long_metadata(metadata: pd.DataFrame) -> pd.DataFrame:
    """List the sets' metadata by set and field, since users' names cannot be stored as column names."""
    parts = []
    for field, column in metadata.drop(columns="n_regions").items():
        known = column.dropna()
        is_number = pd.api.types.is_numeric_dtype(known) and not pd.api.types.is_bool_dtype(known)
        values = {"number": known.to_numpy(np.float64)} if is_number else {"text": list(map(str, known))}
        parts.append(pd.DataFrame({"region_set": list(known.index), "field": str(field), **values}))
    kinds = {"region_set": object, "field": object, "text": object, "number": np.float64}
    return pd.concat(parts or [pd.DataFrame()], ignore_index=True).reindex(columns=list(kinds)).astype(kinds)


def wide_metadata(stored: pd.DataFrame | None, names: pd.Index) -> pd.DataFrame:
    """Return a row for each of the named sets, and a column a field."""
    fields = () if stored is None else read_table(stored).set_index("region_set").groupby("field", sort=False)
    columns = {field: rows["number" if rows["text"].isna().all() else "text"].reindex(names) for field, rows in fields}
    return pd.DataFrame(columns, index=names)


def ranked_scores(stored: pd.DataFrame, min_regions: int) -> pd.DataFrame:
    """Add to the stored scores what follows from them. Results of 0.2 and before lack the groups and the FWER."""
    table = read_table(stored)
    table = table.reindex(columns=list(dict.fromkeys([*table, "fwer", "fwer_specific", "group"])))
    return table.assign(
        representative=table["group"].isna() | (table["group"] == table["region_set"]),
        rank=table.groupby("target")["score"].rank(method="first", ascending=False),
        enough_regions=table["n_regions"] >= max(1, min_regions),
    )


def store_covered_loci(holder: AnnData, key: str, covered: Any) -> None:
    """Keep loci x significant sets, in the order that the scores first name them. `None` is for no such set."""
    holder.varm.pop(f"{key}_significant_sets", None)
    if covered is not None:
        holder.varm[f"{key}_significant_sets"] = covered


def significant_loci(holder: AnnData, key: str) -> pd.DataFrame | None:
    """List each significant `region_set` with the `position` of each locus. Results of 0.4 and before lack this."""
    scores = read_table(holder.uns[key]["scores"])
    names = np.asarray(scores.loc[scores["significant"], "region_set"].unique(), object)
    if len(names) and f"{key}_significant_sets" not in holder.varm:
        return None
    covered: Any = holder.varm[f"{key}_significant_sets"] if len(names) else np.zeros((0, 0))
    positions, columns = covered.nonzero()
    return pd.DataFrame({"position": positions.astype(np.int64), "region_set": names[columns]})


def best_sets(scores: pd.DataFrame) -> list[str]:
    """List the scored sets: the best of each target in turn, with near-duplicates and ill-covered sets last."""
    scores = scores.dropna(subset="score").sort_values("rank", kind="stable")
    kinds = ["enough_regions", "representative"]
    turns = scores.assign(turn=scores.groupby(["target", *kinds]).cumcount())
    return list(turns.sort_values([*kinds, "turn"], ascending=[False, False, True])["region_set"].unique())
