"""The results that a cohort holds, under whatever keys, and their tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from anndata import AnnData
from mudata import MuData

import cisomics as co
from cisomics._messages import warn

# In the order of the workbook: each tool, and what its tables hold. A table is named after its function in `get`.
_CONTENTS = {
    "cocoa": {"cocoa": "COCOA: a row for each region set and target"},
    "cocoa_regions": {"cocoa_regions": "COCOA: the covered regions of the best sets"},
    "cocoa_profile": {"cocoa_profile": "COCOA: scores around the sets' regions"},
    "methylmix": {
        "methylmix": "MethylMix: a row for each feature and gene",
        "dm_values": "MethylMix: each driver's difference from the reference, in each case",
    },
    "methylmix_predict": {"dm_values": "MethylMix: DM-values predicted from another cohort's fit"},
    "methylmix_targets": {"methylmix_targets": "The targets of silenced miRNAs"},
    "differential_methylation": {"differential_methylation": "All cases against the reference, feature by feature"},
    "consensus_cluster": {
        "subtypes": "Each sample's class, at the chosen k and at every other",
        "consensus": "The evidence for each number of classes",
    },
    "centroids": {"centroids": "The classifier of the groups"},
    "signatures": {"signatures": "The genes that mark each group"},
    "enrichment": {"enrichment": "Gene sets among drivers or signatures"},
    "iprofun": {
        "iprofun": "iProFun: a row for each predictor, gene and outcome",
        "iprofun_patterns": "iProFun: the share of each pattern of effects",
        "iprofun_cascade": "iProFun: the genes that are called for every outcome",
    },
    "iprofun_hotspots": {"iprofun_hotspots": "Stretches with several cascade genes"},
    "iprofun_arms": {"iprofun_arms": "Chromosome arms, tested for cascade genes"},
    "iprofun_hubs": {"iprofun_hubs": "Cascade genes, by their links to each other"},
    "iprofun_subtypes": {"iprofun_subtypes": "Cascade genes against subtypes"},
    "iprofun_power": {"iprofun_power": "iProFun's calls with fewer samples"},
    "iprofun_sensitivity": {"iprofun_sensitivity": "iProFun's calls with other covariates"},
    "survival": {"survival": "Cox models and log-rank tests"},
    "association": {"association": "Features against phenotypes"},
}
_OF_THE_EVIDENCE = ("methylmix", "iprofun", "cocoa", "survival")


@dataclass(frozen=True)
class Result:
    """An entry of `.uns` that a tool wrote. `mod` is `None` for the MuData's own."""

    tool: str
    key: str
    mod: str | None
    holder: AnnData | MuData

    @property
    def params(self) -> Mapping[str, Any]:
        """The arguments of the run."""
        return self.holder.uns[self.key]["params"]

    @property
    def has_usual_key(self) -> bool:
        """Whether the tool's `key_added` was its default."""
        return self.key == self.tool.removesuffix("_cluster")

    def get(self, name: str, *args: Any) -> Any:
        """Call a function of `get` on it."""
        return getattr(co.get, name)(self.holder, *args, key=self.key)


class Table(NamedTuple):
    """A table, and a line on what it holds."""

    content: str
    rows: pd.DataFrame


def results_of(mdata: MuData) -> list[Result]:
    """List the results by tool, those under the default key first."""
    found = [
        Result(entry["params"]["tool"], key, mod, holder)
        for mod, holder in {None: mdata, **mdata.mod}.items()
        for key, entry in holder.uns.items()
        if isinstance(entry, Mapping) and entry.get("params", {}).get("tool") in _CONTENTS
    ]
    return sorted(found, key=lambda own: (list(_CONTENTS).index(own.tool), not own.has_usual_key, own.key))


def evidence_keys(results: list[Result]) -> dict[str, str]:
    """Choose each tool's first result for the table of evidence."""
    return {own.tool: own.key for own in reversed(results) if own.tool in _OF_THE_EVIDENCE}


def tables_of(mdata: MuData) -> dict[str, Table]:
    """Return every table by name. A name has the key and the modality where those are not the usual ones."""
    results = results_of(mdata)
    tables = _evidence(mdata, keys) if (keys := evidence_keys(results)) else {}
    for result in results:
        is_alone = sum((own.tool, own.key) == (result.tool, result.key) for own in results) == 1
        is_plain = result.mod in (None, "methylation") or (is_alone and result.tool != "cocoa")
        is_usual = result.has_usual_key and result.tool != "methylmix_predict"
        suffix = f"_{result.mod}" * (not is_plain) + f"_{result.key}" * (not is_usual)
        tables |= {name + suffix: Table(text, _rows(result, name)) for name, text in _CONTENTS[result.tool].items()}
    return tables | records_of(mdata)


def records_of(mdata: MuData) -> dict[str, Table]:
    """Return the tables of how the cohort was made."""
    tables = {}
    if "sample_matching" in mdata.uns:
        tables["sample_matching"] = Table("What became of each sample name", co.get.sample_matching(mdata))
    if len(steps := co.get.preprocessing(mdata)):
        tables["preprocessing"] = Table("The steps of preprocessing", steps)
    return tables


def _evidence(mdata: MuData, keys: dict[str, str]) -> dict[str, Table]:
    try:
        evidence = co.get.gene_evidence(mdata, keys=keys)
    except (KeyError, ValueError) as error:  # the results may have been made in Python, on any modalities
        warn(f"The results cannot be joined by gene. {error.args[0]}")
        return {}
    return (
        {"gene_evidence": Table("The methods side by side, a row a gene", evidence.reset_index())}
        if len(evidence)
        else {}
    )


def _rows(result: Result, name: str) -> pd.DataFrame:
    if name == "dm_values":
        return result.get(name).to_df().T.rename_axis("feature").reset_index()
    if name == "subtypes":
        classes = {f"k{k}": result.get("consensus_classes", k) for k in result.get("consensus")["k"]}
        table = pd.DataFrame(classes).rename_axis("sample")
        table.insert(0, "chosen", table.get(f"k{result.params['k']}", "1"))
        return (
            table.loc[result.holder.obs_names.intersection(table.index, sort=False)].rename_axis("sample").reset_index()
        )
    return result.get(name)
