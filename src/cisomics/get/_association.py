"""The association tool's results."""

import pandas as pd

from cisomics import _data


def association(data: _data.Data, *, mod: str | None = None, key: str = "association") -> pd.DataFrame:
    """Return the tests of :func:`cisomics.tl.association`.

    Parameters
    ----------
    data, mod, key
        As for :func:`cisomics.get.survival`.

    Returns
    -------
    A row for each `feature`, `phenotype` and `cohort`: the `test`, its `n` samples, `pvalue` and `padj`. `effect` is
    the correlation; for two groups the rank-biserial one, positive if the second level is higher; and for more the
    root of the share of the ranks' variance that they explain. Between labels it is Cramér's V. All are missing where
    a feature does not vary.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.pca(mdata, 4)
    >>> co.tl.association(mdata, "X_pca", ["subtype", "age", "sex"])
    >>> co.get.association(mdata).query("padj < 0.001")["phenotype"].unique().tolist()
    ['subtype', 'age']
    """
    return _data.read_table(_data.find_result(data, "association", key, mod)[1]["tests"])
