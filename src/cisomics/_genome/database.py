"""Region sets in one Arrow file: a row a set, with its regions as lists."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cisomics._genome.intervals import Intervals
from cisomics._staging import scratch_beside

_FORMAT = 1
_FORMAT_KEY, _GENOME_KEY = b"cisomics.region_sets", b"cisomics.genome"
_ARRAYS = ("codes", "starts", "ends")
_PREFIX = "metadata."  # keeps users' columns apart from ours


def is_database(path: Path) -> bool:
    """Say whether this is an Arrow file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(6) == b"ARROW1"


def write_database(path: Path, sets: Sequence[Intervals], genome: str | None, metadata: pd.DataFrame) -> None:
    """Write beside `path`, and replace it only once the file is whole."""
    if path.is_dir() or not path.absolute().parent.is_dir():
        msg = f"Cannot save to {path}: name a file, such as sets.arrow, in a folder that exists."
        raise NotADirectoryError(msg)
    mixed = [
        name for name, column in metadata.items() if pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")
    ]
    described = metadata.apply(lambda own: own.map(str, na_action="ignore") if own.name in mixed else own)
    table = pa.Table.from_pandas(described.add_prefix(_PREFIX), preserve_index=True)
    table = table.append_column("chromosomes", pa.array([own.chromosomes for own in sets], pa.list_(pa.string())))
    offsets = np.cumsum([0, *map(len, sets)])
    for field in _ARRAYS:
        values = np.concatenate([np.empty(0, np.int32), *(getattr(own, field) for own in sets)])
        narrow = values.astype(np.min_scalar_type(values.max(initial=0)))
        table = table.append_column(field, pa.LargeListArray.from_arrays(offsets, narrow))
    table = table.replace_schema_metadata(
        table.schema.metadata | {_FORMAT_KEY: str(_FORMAT), _GENOME_KEY: genome or ""}
    )
    with scratch_beside(path.parent) as scratch:
        with pa.ipc.new_file(str(whole := Path(scratch) / "sets"), table.schema) as writer:
            writer.write_table(table)
        whole.replace(path)


def read_database(path: Path) -> tuple[list[Intervals], str | None, pd.DataFrame]:
    """Return the sets, their build, and their metadata, indexed by name."""
    try:
        with pa.OSFile(str(path)) as file:
            table = pa.ipc.open_file(file).read_all()
        table.validate(full=True)
        stamps = table.schema.metadata or {}
        version = int(stamps[_FORMAT_KEY])
    except (pa.ArrowInvalid, KeyError):
        msg = (
            f"{path} is cut off or damaged, or was not written by `RegionSets.save`. "
            "Read BED files with `cisomics.io.read_region_sets`."
        )
        raise ValueError(msg) from None
    if version > _FORMAT:
        msg = f"{path} was written by a later cisomics. Upgrade to read it."
        raise ValueError(msg)
    lists = [table[field].combine_chunks() for field in _ARRAYS]
    arrays = [own.flatten().to_numpy().astype(kind) for own, kind in zip(lists, ("i4", "i8", "i8"), strict=True)]
    offsets = lists[0].offsets.to_pylist()
    sets = [
        Intervals(tuple(chromosomes), *(values[start:stop] for values in arrays))
        for chromosomes, start, stop in zip(table["chromosomes"].to_pylist(), offsets, offsets[1:], strict=False)
    ]
    metadata = table.drop_columns(["chromosomes", *_ARRAYS]).to_pandas()
    return sets, stamps[_GENOME_KEY].decode() or None, metadata.rename(columns=lambda name: name.removeprefix(_PREFIX))
