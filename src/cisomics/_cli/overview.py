"""What a cohort holds, for the terminal and for the report."""

from mudata import MuData

import cisomics as co


def sample_counts(mdata: MuData) -> str:
    """Count the samples, by type."""
    kinds = "no sample types given, so all count as tumours"
    if (types := co.get.sample_overlap(mdata)["sample_type"]).notna().any():
        counts = types.astype(object).fillna("of unknown type").value_counts()
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    return f"{mdata.n_obs:,} samples ({kinds})"


def matching_notes(mdata: MuData) -> dict[str, list[str]]:
    """Say for each modality how many samples it has alone, and how many were renamed or were replicates."""
    matching = co.get.sample_matching(mdata) if "sample_matching" in mdata.uns else None
    overlap, notes = co.get.sample_overlap(mdata)[list(mdata.mod)], {}
    for name, assay in mdata.mod.items():
        counts = {"in no other modality": (overlap[name] & (overlap.sum(axis=1) == 1)).sum() * (len(mdata.mod) > 1)}
        if matching is not None:
            own = matching[(matching["modality"] == name) & matching["sample"].isin(assay.obs_names)]
            counts |= {f"matched by {how}": n for how, n in own["how"].value_counts().items() if how != "same name"}
            counts |= {f"replicates {fate}": n for fate, n in own["fate"].value_counts().items() if fate != "kept"}
        notes[name] = [f"{count:,} {note}" for note, count in counts.items() if count]
    return notes


def describe(mdata: MuData) -> str:
    """Give a line to the cohort, and one to each modality."""
    lines = [f"Cohort: {sample_counts(mdata)}"]
    for name, notes in matching_notes(mdata).items():
        assay = mdata[name]
        profile = f" ({assay.uns['profile']})" if "profile" in assay.uns else ""
        lines.append("; ".join([f"  {name}{profile}: {assay.n_obs:,} samples x {assay.n_vars:,} features", *notes]))
    return "\n".join(lines)
