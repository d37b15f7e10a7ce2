"""Tables of edges between genes, as users bring them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from cisomics._data.user_tables import check_is_table, stripped_labels
from cisomics._messages import examples
from cisomics._names import named_like

# The first kind that two columns match names the ends of the edges.
EDGE_ENDS = (
    r"(preferredname|officialsymbolinteractor|(gene)?symbol)[12ab]|(source|target)genesymbol",
    r"(node|gene|protein|interactor|idinteractor)(name)?[12ab]",
    r"source|target|from|to",
)
EDGE_SCORE = r"(combined|confidence)?score|weight|confidence"


def edge_columns(names: Iterable[object]) -> list[int] | None:
    """Return the places of the two columns that name an edge's genes, and of any score."""
    names = list(names)
    ends = next((found for pattern in EDGE_ENDS if len(found := named_like(names, pattern)) == 2), None)
    return None if ends is None else ends + named_like(names, EDGE_SCORE)[-1:]


def edge_table(edges: pd.DataFrame, min_score: float | None) -> pd.DataFrame:
    """Return each edge's `gene` and `partner`, once each way, without loops."""
    check_is_table(edges, "edges", "read_network")
    columns = edge_columns(edges.columns) or [0, 1, *named_like(edges.columns, EDGE_SCORE)[-1:]]
    if edges.shape[1] < 2:
        msg = f"`edges` needs two columns of genes, and has {examples(edges.columns)}."
        raise ValueError(msg)
    if min_score is not None:
        if len(columns) < 3 or not pd.api.types.is_numeric_dtype(scores := edges.iloc[:, columns[2]]):
            msg = f"`min_score` needs a column of numbers named `score`, and `edges` has {examples(edges.columns, 6)}."
            raise ValueError(msg)
        if not (scores >= min_score).any() or 0 < min_score < 1 < scores.min():
            msg = f"The edges' scores run from {scores.min():g} to {scores.max():g}. Give `min_score` on that scale."
            raise ValueError(msg)
        edges = edges[scores >= min_score]
    first, second = (stripped_labels(edges.iloc[:, place]) for place in columns[:2])
    pairs = pd.DataFrame({"gene": np.r_[first, second], "partner": np.r_[second, first]}, dtype=object).dropna()
    return pairs[pairs["gene"] != pairs["partner"]].drop_duplicates(ignore_index=True)
