"""Clinical tables joined to a cohort's samples, and each sample's type and patient."""

from collections.abc import Sequence

import pandas as pd

from cisomics import _data
from cisomics._messages import examples, logger, warn
from cisomics.io._sample_names import identify, r_spelling

_GIVEN_TYPE = "sample_type_given"
_PATIENT_COLUMN = r"_?patient(.?id)?|case.?id|(participant|subject|donor)(.?id)?"
_MAY_HOLD_TYPES = r"type|tissue|tumou?r|normal|group|class|source|condition|disease|status|definition"


def indexed_by_sample(table: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    """Use the index if it names samples. Failing that, the column that names most, exactly or else up to spelling."""
    table = table.set_axis(table.index.astype(str)).rename(columns=str)
    if not table.index.isin(samples).any():
        texts = {label: column.dropna().astype(str) for label, column in table.items() if column.dtype.kind != "f"}
        texts = {label: text for label, text in texts.items() if text.is_unique}
        counts = {label: text.isin(samples).sum() for label, text in texts.items()}
        patients = set(_patient_keys(samples))
        if not any(counts.values()) and patients.isdisjoint(_patient_keys(table.index)):
            counts = {label: len(patients.intersection(_patient_keys(text))) for label, text in texts.items()}
        if any(counts.values()):
            naming = max(counts, key=counts.__getitem__)
            logger.info("Samples are named by column %r of the samples table.", naming)
            if (first := table.attrs.get("index_column")) and first not in table:
                table = table.reset_index(names=first)
            table = table[table[naming].notna()].set_axis(texts[naming].to_numpy()).drop(columns=naming)
    _data.check_unique_samples(table.index, "the samples table")
    return table


def _patient_keys(names: pd.Index | pd.Series) -> list[str]:
    return [identify(name, has_suffixes=True).patient_key for name in names]


def statements(table: pd.DataFrame, type_column: str | None) -> pd.DataFrame:
    """Return what a table says of each row's `patient` and `kind`."""
    labels = pd.Index(map(str, table.columns), dtype=object)
    unknown = pd.Series(None, table.index, object)
    patients = table.loc[:, labels.str.fullmatch(_PATIENT_COLUMN, case=False).astype(bool)]
    patient = patients.iloc[:, 0].astype(object).map(str, na_action="ignore") if patients.shape[1] else unknown
    if (patient == table.index).all():  # a table of patients, which says nothing of their samples
        patient = unknown
    if type_column is None:
        named_so = labels[labels.str.fullmatch(r"sample.?type", case=False).astype(bool)]
        type_column = _data.SAMPLE_TYPE if _data.SAMPLE_TYPE in table else next(iter(named_so), None)
        type_column = type_column or _telling_column(table.loc[:, labels.str.contains(_MAY_HOLD_TYPES, case=False)])
    kind = _data.normalise_sample_types(table[type_column]) if type_column in table else unknown
    return pd.DataFrame({"patient": patient, "kind": kind}, index=table.index)


def _telling_column(table: pd.DataFrame) -> str | None:
    """Find a column whose every label is a sample type, with both tumours and normals among them."""
    spelled = {label: _data.normalise_sample_types(column).dropna() for label, column in table.items()}
    telling = pd.DataFrame(
        {name: own for name, own in spelled.items() if {"tumor", "normal"} <= set(own) <= _data.SAMPLE_TYPES}
    )
    if telling.empty:
        return None
    if telling.nunique(axis=1).max() > 1:
        msg = f"Columns {examples(telling, 6)} disagree on which samples are normals. Name one with `sample_type`."
        raise ValueError(msg)
    logger.info("Taking `sample_type` from column %r.", label := telling.count().idxmax())
    return label


def sample_columns(tables: Sequence[pd.DataFrame], names: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    """Join the tables to the samples, and settle `sample_type` and `patient`. `names` is from `match_names`."""
    in_assays = names[names["in_assay"]]
    cohort = in_assays.groupby("sample").first().reindex(samples)
    parts, own_kinds, patient_kinds = [], [], []
    for source, table in enumerate(tables, start=in_assays["source"].max() + 1):
        rows = names[names["source"] == source]
        own, by_patient = _own_rows(cohort, rows), _patient_rows(cohort, rows)
        found = own.where(own >= 0, by_patient)
        _report_absent(samples[found < 0], samples, table.index)
        kinds = rows["stated_kind"].reset_index(drop=True)
        own_kinds.append(own.map(kinds))
        patient_kinds.append(by_patient.map(kinds))
        parts.append(table.reset_index(drop=True).reindex(found).set_axis(samples))
    obs = pd.DataFrame(index=samples)
    for part in parts:
        obs = pd.concat([obs, part.drop(columns=obs.columns, errors="ignore")], axis=1)

    # A patient's row describes the tumour, so it must not overrule what marks a sample as the normal.
    types = pd.Series(None, samples, object)
    for stated in (*own_kinds, cohort["stated_kind"], cohort["kind"], *patient_kinds):
        types = types.where(types.notna(), stated.astype(object))
    given = obs.get(_data.SAMPLE_TYPE, types).astype(object)
    if (given.notna() & (given != types)).any():
        obs = obs.rename(columns={_data.SAMPLE_TYPE: _GIVEN_TYPE})
    derived = {_data.SAMPLE_TYPE: types}
    from_names = {"patient": cohort.groupby("patient_key")["patient"].transform("first"), "sample_code": cohort["code"]}
    derived |= {name: own for name, own in from_names.items() if name not in obs}
    # Without the copy, pandas warns that a wide table is fragmented.
    return _data.savable_columns(obs.copy().assign(**{name: own for name, own in derived.items() if own.notna().any()}))


def _own_rows(cohort: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """Find each sample's row, or -1. Of several, as for vials, take the one spelled most like the assay's name."""
    listed = rows[["key", "given", "row"]].rename(columns={"given": "name"})
    pairs = cohort[["key", "given"]].reset_index(names="sample").merge(listed, on="key")
    spellings = pairs[["given", "name"]].map(r_spelling).to_numpy()
    pairs["shared"] = [len(name) * (given.startswith(name) or name.startswith(given)) for given, name in spellings]
    best = pairs.sort_values(["shared", "name"], ascending=[False, True]).drop_duplicates("sample")
    return best.set_index("sample")["row"].reindex(cohort.index, fill_value=-1)


def _patient_rows(cohort: pd.DataFrame, rows: pd.DataFrame) -> pd.Series:
    """Find the row of each sample's patient, or -1. A table that lists the patients' samples has none."""
    lists_samples = ((rows["key"] != rows["patient_key"]) & rows["patient_key"].isin(cohort["patient_key"])).any()
    by_key = (rows[:0] if lists_samples else rows).drop_duplicates("key").set_index("key")["row"]
    return by_key.reindex(cohort["patient_key"], fill_value=-1).set_axis(cohort.index)


def _report_absent(absent: pd.Index, samples: pd.Index, listed: pd.Index) -> None:
    if len(absent) == len(samples):
        msg = (
            f"There are no shared samples between the samples table ({examples(listed)}) and the modalities "
            f"({examples(samples)}). Its index, or a column, has to name the samples or their patients."
        )
        raise ValueError(msg)
    if len(absent):
        warn(f"{len(absent)} of {len(samples)} samples have no row in the samples table: {examples(absent)}.")
