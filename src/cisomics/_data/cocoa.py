"""What `tl` and `get` share about COCOA's stored tables."""

import numpy as np
import pandas as pd

from cisomics._data.results import read_table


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


def best_sets(scores: pd.DataFrame) -> list[str]:
    """List the scored sets: the best of each target in turn, with near-duplicates and ill-covered sets last."""
    scores = scores.dropna(subset="score").sort_values("rank", kind="stable")
    kinds = ["enough_regions", "representative"]
    turns = scores.assign(turn=scores.groupby(["target", *kinds]).cumcount())
    return list(turns.sort_values([*kinds, "turn"], ascending=[False, False, True])["region_set"].unique())
