"""Chromatin states, as ChromHMM and the Roadmap Epigenomics Project write them."""

from collections.abc import Iterable, Sequence

import pandas as pd
import pyarrow as pa

from cisomics._data import as_names
from cisomics._genome import RegionSets, build_named_in, check_positions_fit, one_build
from cisomics._messages import examples
from cisomics.io._bed import open_bed
from cisomics.io._paths import FilePath, as_paths
from cisomics.io._regions import region_files, set_names


def read_chromatin_states(
    paths: FilePath | Iterable[FilePath],
    states: str | Sequence[str] = ("EnhA1", "EnhA2", "EnhG1", "EnhG2"),
    *,
    genome: str | None = None,
    encoding: str = "utf-8",
    sep: str | None = None,
) -> RegionSets:
    r"""Read the regions that are in some chromatin states, for :func:`cisomics.pp.link_enhancers`.

    Parameters
    ----------
    paths
        BED files with a column of states, such as Roadmap's `E096_18_core_K27ac_mnemonics.bed.gz`, or
        folders of them.
    states
        Those to keep, in any letter case, with or without the number of `9_EnhA1`. By default the active and genic
        enhancers of Roadmap's 18-state model.
    genome
        The build, where the files' names do not give it.
    encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    A set for each file.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("E096.bed").write_text("chr1 0 800 18_Quies\nchr1 800 1200 9_EnhA1\n")
    >>> co.io.read_chromatin_states("E096.bed", genome="hg19").metadata["n_regions"].to_dict()
    {'E096': 1}
    """
    files = list(dict.fromkeys(file for source in as_paths(paths) for file in region_files(source)))
    build = one_build({file.name: build_named_in(file.name) for file in files} | {"`genome`": genome})
    wanted, tables = _plain(pd.Series(as_names(states), dtype=object)), {}
    for name, file in zip(set_names(files), files, strict=True):
        bed = open_bed(file, encoding, sep)
        others = {str(place): (place, pa.string()) for place in range(bed.rows.width) if place not in bed.columns}
        regions = bed.frame(others)
        labels = [regions[place].dropna().drop_duplicates() for place in others]
        found = next((kept for own in labels if len(kept := own[_plain(own).isin(wanted)])), None)
        if found is None:
            msg = (
                f"{file} has none of the states {examples(as_names(states), 8)} in its {len(regions):,} regions. "
                f"Choose `states` from those it has: {examples(next(iter(labels), []), 25)}."
            )
            raise ValueError(msg)
        tables[name] = regions[regions[str(found.name)].isin(found)]
    sets = RegionSets(tables, genome=build)
    check_positions_fit([sets.intervals(name) for name in sets], build, f"The segmentation ({examples(sets)})")
    return sets


def _plain(labels: pd.Series) -> pd.Series:
    return labels.astype(str).str.strip().str.lower().str.replace(r"^\d+_", "", regex=True)
