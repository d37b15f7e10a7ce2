"""The samples that `--keep` chooses."""

import pandas as pd
from mudata import MuData

from cisomics._messages import examples, suggest


def keep_samples(mdata: MuData, conditions: list[tuple[str, str]]) -> MuData:
    """Keep those that have, in each column named, one of its values."""
    kept = pd.Series(data=True, index=mdata.obs_names)
    for name in dict.fromkeys(name for name, _ in conditions):
        if name not in mdata.obs:
            msg = f"--keep: the samples have no column {name!r}. {suggest(name, mdata.obs.columns)}"
            raise KeyError(msg)
        labels = _comparable(mdata.obs[name])
        wanted = pd.Series([value for column, value in conditions if column == name])
        if len(absent := wanted[~_comparable(wanted).isin(labels)]):
            msg = f"--keep: no sample has {name} = {examples(absent)}. {suggest(absent.iloc[0], labels.unique())}"
            raise ValueError(msg)
        kept &= labels.isin(_comparable(wanted))
    if not kept.any():
        msg = "--keep: no sample meets all the conditions."
        raise ValueError(msg)
    return mdata[kept.to_numpy()].copy()


def _comparable(values: pd.Series) -> pd.Series:
    """Spell values as a user may type them: in any case, and 1 for 1.0."""
    return values.astype(object).map(str).str.lower().str.removesuffix(".0")
