"""A download from the Genomic Data Commons: a file a sample, named by a sample sheet."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cisomics._messages import examples, warn
from cisomics.io._assay import Assay, join_samples
from cisomics.io._samples import read_texts
from cisomics.io._source import Dialect

DATA_TYPES = {"methylation": "Methylation Beta Value", "rna": "Gene Expression Quantification"}
_SHEET = r"(?i).*sample.?sheet.*\.(tsv|csv|txt|xlsx)"
_FILE_FOLDER = "????????-????-????-????-????????????"
_NEEDED = ["File Name", "Sample ID", "Data Type"]


def find_records(path: Path, dialect: Dialect, data_type: str | None) -> pd.DataFrame | None:
    """Return the sheet's row and the `path` of each file, if this is a download's folder or its sheet."""
    if path.is_dir():
        folder, sheets = path, _sheets(path)
        if any(path.glob(_FILE_FOLDER)) and not (sheets := sheets or _sheets(path.absolute().parent)):
            msg = f"{path} has no `gdc_sample_sheet.tsv`, which names the samples. Save it there from the GDC cart."
            raise FileNotFoundError(msg)
    else:
        folder, sheets = path.parent, [path] if re.fullmatch(_SHEET, path.name) else []
    if not sheets:
        return None
    records = pd.concat([_read_sheet(sheet, dialect) for sheet in sheets]).drop_duplicates("File Name")
    files = {file.name.removesuffix(".gz"): file for depth in ("*", "*/*", "*/*/*") for file in folder.glob(depth)}
    records["path"] = [files.get(name.removesuffix(".gz")) for name in records["File Name"]]
    present = records.dropna(subset="path")
    kinds = list((present if len(present) else records)["Data Type"].unique())
    chosen = [kind for kind in kinds if (data_type or "").lower() in kind.lower()]
    if len(chosen) != 1:
        problem = "Choose one with `data_type`" if chosen else f"It has no {data_type!r}"
        msg = f"The download in {folder} holds {examples(kinds, 8)}. {problem}."
        raise ValueError(msg)
    records = records[records["Data Type"] == chosen[0]].reset_index(drop=True)
    if len(absent := records.loc[records["path"].isna(), "File Name"]):
        msg = (
            f"{folder} lacks {len(absent)} of the {len(records)} files in {sheets[0].name}: {examples(absent)}. "
            "The download may be cut off. Repeat it, or remove those rows from the sheet."
        )
        raise FileNotFoundError(msg)
    return records


def _sheets(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if re.fullmatch(_SHEET, file.name) and file.name[0] != ".")


def _read_sheet(path: Path, dialect: Dialect) -> pd.DataFrame:
    sheet = read_texts(path, dialect).rename(columns=lambda name: name.title().replace(" Id", " ID"))
    if absent := [name for name in _NEEDED if name not in sheet]:
        msg = f"{path} lacks the columns {examples(absent)} of a GDC sample sheet."
        raise ValueError(msg)
    return sheet


def join_download(assays: Sequence[Assay], records: pd.DataFrame) -> Assay:
    """Name the files' samples, and join them. Of a sample's several files, the one with most values is kept."""
    _check_whole(assays)
    records = records.assign(n=[np.isfinite(assay.matrix).sum() for assay in assays])
    if len(set(sizes := [len(assay.var) for assay in assays])) > 1:
        records["platform"] = [f"{size:,} features" for size in sizes]
    is_spare = records.sort_values(["n", "File Name"]).duplicated("Sample ID", keep="last").sort_index()
    if is_spare.any():
        warn(
            f"Samples {examples(records.loc[is_spare, 'Sample ID'].unique())} have several files. Keeping the one "
            f"with most values, and leaving out {examples(records.loc[is_spare, 'File Name'], 10)}."
        )
    obs = records.drop(columns="n").set_index("Sample ID").rename_axis(None)
    joined = join_samples([replace(assays[row], obs=obs.iloc[[row]]) for row in records.index[~is_spare]])
    return replace(joined, obs=joined.obs.drop(columns="file", errors="ignore"))


def _check_whole(assays: Sequence[Assay]) -> None:
    by_size = {len(assay.var): assay for assay in assays}
    for assay in assays:
        size = len(assay.var)
        if len(assay.obs) != 1:
            msg = f"{assay.path} has {len(assay.obs)} columns of values ({examples(assay.obs.index)}), and needs one."
            raise ValueError(msg)
        # Other arrays have other probes; a file that stops early has the first of the same ones.
        for whole in (other for n, other in by_size.items() if n > size):
            if whole.var.index[:size].equals(assay.var.index):
                msg = f"{assay.path} is cut off after {size:,} of {len(whole.var):,} rows. Download it again."
                raise ValueError(msg)
