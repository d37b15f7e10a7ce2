"""Gene sets."""

import pandas as pd

from cisomics.io._open import open_table
from cisomics.io._paths import FilePath
from cisomics.io._source import Dialect


def read_gmt(path: FilePath, *, encoding: str = "utf-8", sep: str | None = None) -> pd.DataFrame:
    r"""Read gene sets: a line each, with a name, a description and the genes.

    Parameters
    ----------
    path, encoding, sep
        As for :func:`read_matrix`.

    Returns
    -------
    A row for each set and distinct gene: `gene_set`, `description` and `gene`.

    Examples
    --------
    >>> from pathlib import Path
    >>> import cisomics as co
    >>> _ = Path("sets.gmt").write_text("repair\tMismatch repair\tMLH1\tMSH2\n")
    >>> co.io.read_gmt("sets.gmt")["gene"].tolist()
    ['MLH1', 'MSH2']
    """
    table = open_table(path, Dialect(encoding, sep))
    sets: dict[str, tuple[str, list[str]]] = {}
    for line, (name, *cells) in table.records(0):
        if name in sets:
            msg = f"{table.path}, line {line}: the set {name!r} is repeated. Rename one of them."
            raise ValueError(msg)
        if not name.startswith("#") and (genes := list(dict.fromkeys(filter(None, cells[1:])))):
            sets[name] = cells[0], genes
    if not sets:
        msg = f"{table.path} holds no gene sets. Each line needs a name, a description and genes, separated by tabs."
        raise ValueError(msg)
    pairs = [(name, description, gene) for name, (description, genes) in sets.items() for gene in genes]
    return pd.DataFrame(pairs, columns=["gene_set", "description", "gene"])
