"""What was read, matched and dropped."""

import pandas as pd
from mudata import MuData

import cisomics as co
from cisomics._cli import overview
from cisomics._cli.record import recorded
from cisomics._cli.report.parts import Grid, Section, drawn, listed, opening, spoken


def section(mdata: MuData) -> Section:
    """Describe the cohort as it was analysed, and how it came to be so."""
    files, notes = dict(recorded(mdata, "read")), overview.matching_notes(mdata)
    matching = co.get.sample_matching(mdata) if "sample_matching" in mdata.uns else pd.DataFrame({"modality": []})
    n_read = matching["modality"].value_counts()
    columns = {
        "Modality": [opening(spoken(name)) for name in mdata.mod],
        "Read from": [files.get(name, "") for name in mdata.mod],
        "Samples read": [f"{n_read[name]:,}" if name in n_read else "" for name in mdata.mod],
        "Samples kept": [f"{assay.n_obs:,}" for assay in mdata.mod.values()],
        "Features kept": [f"{assay.n_vars:,}" for assay in mdata.mod.values()],
        "Matching": ["; ".join(notes[name]) for name in mdata.mod],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    numbers = [place for place, title in enumerate(columns) if title.startswith(("Samples", "Features"))]
    kind = "simulated cohort, whose genes and region sets are made up," if _is_simulated(mdata) else "cohort"
    found = Section(
        "Cohort",
        "What was read, matched and dropped?",
        f"The {kind} has {overview.sample_counts(mdata)}, with {listed(map(spoken, measured(mdata)))}.",
        [text for _, text in recorded(mdata, "dropped")],
        grids=[Grid("The data", list(columns), list(zip(*columns.values(), strict=True)), numbers)],
    )
    if others := [f"{subject} from {text}" for subject, text in files.items() if subject not in mdata.mod]:
        found.sentences.append(f"Also read: {'; '.join(others)}.")
    if len(mdata.mod) > 1:
        n_shared = co.get.sample_overlap(mdata)[list(mdata.mod)].all(axis=1).sum()
        found.sentences.append(f"Samples are matched by name, and {n_shared:,} of them are in every modality.")
        if n_shared < mdata.n_obs:
            found.figures.append(drawn("Which samples each modality holds.", co.pl.sample_overlap, mdata))
    if len(steps := co.get.preprocessing(mdata)):
        rows = [(opening(spoken(name)), opening(text)) for name, text in steps[["modality", "summary"]].to_numpy()]
        found.grids.append(Grid("Preprocessing, in order", ["Modality", "Step"], rows))
    return found


def measured(mdata: MuData) -> list[str]:
    """List the modalities that are not made from another."""
    return [name for name, own in mdata.mod.items() if "cluster_probes" not in set(co.get.preprocessing(own)["step"])]


def _is_simulated(mdata: MuData) -> bool:
    return mdata.uns.get("genome") == "simulated" and "truth" in mdata.uns
