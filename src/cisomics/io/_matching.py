"""Deciding which names, in several assays and clinical tables, are one sample."""

from collections.abc import Mapping, Sequence

import pandas as pd

from cisomics._messages import examples, warn
from cisomics.io._sample_names import Identity, identify, literal_spelling, uses_suffixes

_NOT_A_TUMOUR = ["normal", "control"]


def match_names(
    sources: Sequence[pd.DataFrame], n_assays: int, aliases: Mapping[str, str], *, keep_replicates: bool
) -> pd.DataFrame:
    """Match the index of each source; the assays come first. Their `patient` and `kind` columns are what they state.

    Return a row a name: `source`, `row`, `given`, the cohort's `sample` and `how` it was found, `key`, `patient_key`,
    `patient`, and the `kind` and TCGA `code` that the name alone tells.
    """
    names = pd.concat(
        [
            pd.DataFrame({"source": place, "row": range(len(source)), "given": source.index}, dtype=object).assign(
                stated_patient=source["patient"].to_numpy(object), stated_kind=source["kind"].to_numpy(object)
            )
            for place, source in enumerate(sources)
        ],
        ignore_index=True,
    ).astype({"source": int, "row": int})
    names["name"] = [aliases.get(given, given).strip() for given in names["given"]]
    names["in_assay"] = names["source"] < n_assays
    has_suffixes = uses_suffixes(names["name"])
    identities = [identify(name, has_suffixes=has_suffixes) for name in names["name"]]
    names[list(Identity._fields)] = pd.DataFrame(identities, dtype=object).astype({"is_barcode": bool})
    names["literal"] = [literal_spelling(*pair) for pair in zip(names["name"], identities, strict=True)]

    _separate_lookalikes(names)
    _add_stated_patients(names, has_suffixes=has_suffixes)
    is_moved = _move_patients_to_tumours(names)
    # An assay by patient measured the tumour. Without any code or suffix, nothing is known of types.
    if names.loc[names["in_assay"], "kind"].notna().any():
        is_bare = names["patient"].notna() & (names["key"] == names["patient_key"])
        names["kind"] = names["kind"].mask(is_bare, "tumor")
    names["sample"] = _cohort_names(names, is_moved, keep_replicates=keep_replicates)
    names["how"] = pd.Series("spelling", names.index, object).case_when(
        [
            (names["given"] == names["sample"], "same name"),
            (names["given"].isin(list(aliases)), "alias"),
            (is_moved, "patient"),
            (names["is_barcode"], "barcode"),
        ]
    )
    return names


def _separate_lookalikes(names: pd.DataFrame) -> None:
    """Where `A-1` and `A+1` both exist, or one source has `a1` and `A1`, only the exact name matches."""
    plain = names[~names["is_barcode"]]
    in_one_source = plain.groupby(["key", "source"])["name"].transform("nunique") > 1
    is_unclear = in_one_source.groupby(plain["key"]).transform("any")
    is_unclear |= plain.groupby("key")["literal"].transform("nunique") > 1
    unclear = plain[is_unclear]
    alone = unclear[~unclear["name"].duplicated(keep=False) & unclear["literal"].isna()]
    if len(alone := alone[(unclear.groupby("key")["source"].transform("nunique") > 1)[alone.index]]):
        rivals = unclear.loc[unclear["key"] == alone["key"].iloc[0], "name"].unique()
        warn(f"Samples {examples(alone['name'])} are left unmatched, as several names look alike: {examples(rivals)}.")
    names.loc[unclear.index, "key"] = names.loc[unclear.index, "patient_key"] = "=" + unclear["name"]


def _add_stated_patients(names: pd.DataFrame, *, has_suffixes: bool) -> None:
    """Take the patient from a column, except for barcodes, which tell it themselves."""
    stated = names["stated_patient"].where(~names["is_barcode"]).groupby(names["key"]).transform("first").dropna()
    names["is_stated_sample"] = names.index.isin(stated.index)
    names["patient"] = names["patient"].astype(object).mask(names["is_stated_sample"], stated)
    names.loc[stated.index, "patient_key"] = [identify(name, has_suffixes=has_suffixes).key for name in stated]


def _move_patients_to_tumours(names: pd.DataFrame) -> pd.Series:
    """Give an assay's patient-level names to the one tumour that the other assays, or else the tables, have."""
    kinds = names["stated_kind"].groupby(names["key"]).transform("first")
    is_tumour = ~kinds.where(kinds.notna(), names["kind"]).isin(_NOT_A_TUMOUR)
    tumours = names[is_tumour & (names["key"] != names["patient_key"])].groupby("patient_key").groups
    is_moved, unclear = pd.Series(data=False, index=names.index), {}
    is_patient = names["in_assay"] & ~names["is_stated_sample"] & names["key"].isin(list(tumours))
    for row, key, source in names.loc[is_patient, ["key", "source"]].itertuples():
        own = names.loc[tumours[key]]
        own = own[own["in_assay"]] if own["in_assay"].any() else own
        if len(set(own["key"])) > 1 or (own["source"] == source).any():
            unclear[names.loc[row, "name"]] = own["name"].unique()
        else:
            names.loc[row, ["key", "kind", "code"]] = own[["key", "kind", "code"]].iloc[0]
            is_moved[row] = True
    if unclear:
        warn(
            f"Patients {examples(unclear)} have several tumours (such as {examples(next(iter(unclear.values())))}), so "
            "their patient-level values are matched with none. Say which tumour they belong to with `aliases`."
        )
    return is_moved


def _cohort_names(names: pd.DataFrame, is_moved: pd.Series, *, keep_replicates: bool) -> pd.Series:
    """Prefer the spelling that R did not change, then an assay's. Barcodes are cut only if some have to be."""
    repeated = names.loc[names["in_assay"] & names.duplicated(["source", "key"]), "key"]
    stays = names["key"].isin(repeated) & keep_replicates
    own = names[~is_moved & ~stays].assign(rank=names["literal"].isna())
    spelled = own.sort_values("rank", kind="stable").groupby("key")["name"].first()

    barcodes = own[own["is_barcode"] & own["key"].isin(names.loc[names["in_assay"], "key"])]
    compared = barcodes[barcodes["in_assay"] | barcodes["name"].str.contains(".", regex=False).any()]
    if compared.groupby("key")["name"].nunique().max() > 1 or barcodes["key"].isin(repeated).any():
        spelled = spelled.mask(spelled.index.isin(barcodes["key"]), spelled.index.to_series())
    return names["key"].map(spelled).astype(object).mask(stays, names["given"])
