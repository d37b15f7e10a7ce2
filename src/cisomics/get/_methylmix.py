"""MethylMix's results."""

import numpy as np
import pandas as pd
from anndata import AnnData

from cisomics import _data
from cisomics._blocks import CACHED_FEATURES, spans
from cisomics._genome import COORDINATES, coordinate_columns
from cisomics._messages import examples
from cisomics._stats.beta_states import label_samples, posteriors
from cisomics._types import Floats, Ints

_STATE_FIELDS = ("dm_value", "n", "mean", "a", "b", "weight", "pvalue", "padj")


def methylmix(
    data: _data.Data, *, cohort: str | None = None, mod: str | None = None, key: str = "methylmix"
) -> pd.DataFrame:
    """Return MethylMix's calls, a row per feature and gene.

    Parameters
    ----------
    data
        An object that :func:`cisomics.tl.methylmix` or :func:`cisomics.tl.methylmix_predict` has run on.
    cohort
        Of a run with `cohort`: that cohort's own fit, in place of the joint map.
    mod
        The modality; needed only if several have a result.
    key
        The tool's `key_added`.

    Returns
    -------
    `feature`, `gene`
        The gene is missing for a feature without one.
    `functional`
        The pair passed the test of expression; missing if there was none.
    `n_states`
        Components of the mixture; 0 for a feature that was not fitted.
    `direction`, `prevalence`
        `"hyper"`, `"hypo"`, `"dual"` or `"none"`, and the share of cases in a state with a DM-value.
    `driver`
        Functional, with a DM-value. Without a reference, every fitted functional feature.
    `skipped`
        Why the pair could not be tested or fitted; otherwise missing.
    `slope`, `r2`, `pvalue`, `n`
        The regression of expression on methylation; `r2` is partial.
    `converged`
        Whether EM settled within its 100 iterations.
    `log_fold_change`
        Mean expression in the altered samples less that in the others, reference samples included. For a dual feature,
        in the others less that in the hypermethylated. Only for differential pairs that passed any regression.
    `r2_cv`, `pair_pvalue`, `pair_padj`, `empirical_pvalue`
        Where asked for: the cross-validated R², and the pair test.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.get.methylmix(mdata).query("driver and gene == 'GENE0021'")["direction"].item()
    'hyper'
    """
    return _data.find_fit(data, key, mod, cohort).pairs


def methylmix_states(
    data: _data.Data, *, cohort: str | None = None, mod: str | None = None, key: str = "methylmix"
) -> pd.DataFrame:
    """Return the fitted mixtures, a row per feature and state.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    `feature`; `state`, from 0 in rising order of methylation; its `dm_value`; `n` cases; the `mean` that was tested;
    the beta component's `a`, `b` and `weight`; and `pvalue` and `padj` against the reference.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.get.methylmix_states(mdata).groupby("feature")["n"].sum().unique().tolist()
    [200]
    """
    mixtures = _data.find_fit(data, key, mod, cohort).mixtures
    features, states = np.nonzero(
        np.arange(mixtures["n_states"].to_numpy().max(initial=0)) < mixtures[["n_states"]].to_numpy()
    )
    columns = {name: _data.by_state(mixtures, name)[features, states] for name in _STATE_FIELDS}
    table = pd.DataFrame({"feature": mixtures.index.to_numpy(dtype=object)[features], "state": states, **columns})
    return table.astype({"n": np.int64})


def dm_values(
    data: _data.Data, *, cohort: str | None = None, mod: str | None = None, key: str = "methylmix"
) -> AnnData:
    """Return the DM-values of the drivers, ready for scanpy.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    Cases x driver features. `.X` holds DM-values (without a reference, the states' means), NaN where methylation was
    missing, and `.layers["state"]` the states. `.obs` has the sample columns; `.var` has the features' own, their
    `direction` and `prevalence`, and in `gene` the genes that they drive.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> dm = co.get.dm_values(mdata)
    >>> dm.n_obs, sorted(set(dm.var["direction"]))
    (200, ['dual', 'hyper', 'hypo'])
    """
    return _data.find_fit(data, key, mod, cohort).dm_values()


def methylmix_posteriors(
    data: _data.Data, *, cohort: str | None = None, mod: str | None = None, key: str = "methylmix"
) -> AnnData:
    """Return how sure each case's state is. It is computed from the beta values, which have to be those fitted.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    As :func:`cisomics.get.dm_values`, but `.X` holds the posterior probability of the case's own state under the
    mixture. It can be under a half where a label was repaired to keep the states in order.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> bool(co.get.methylmix_posteriors(mdata).X.mean() > 0.95)
    True
    """
    fit = _data.find_fit(data, key, mod, cohort)
    features = fit.driver_features
    states, values = fit.states(features), fit.beta_values(fit.cases, features)
    chances = np.empty(states.shape)
    for span in spans(len(features), CACHED_FEATURES):
        _, by_state = _posteriors(fit.mixtures.loc[features[span]], values[:, span], states[:, span])
        chances[:, span] = np.take_along_axis(by_state, states[:, span, None], axis=2)[..., 0]
    return fit.annotated(chances, features, states)


def methylmix_samples(
    data: _data.Data,
    feature: str,
    *,
    gene: str | None = None,
    cohort: str | None = None,
    mod: str | None = None,
    key: str = "methylmix",
) -> pd.DataFrame:
    """Return one fitted feature, sample by sample. Its beta values have to be those fitted.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.
    feature
        A feature; or a gene, which means its driver with the highest R².
    gene
        Which of the feature's genes; by default its best.

    Returns
    -------
    A row for each case and reference sample: `is_reference`, `beta` and any `expression` of the gene. Cases also have
    their `state` (otherwise -1), its `dm_value` and `posterior`, and those of all states, from `posterior_0`.
    `.attrs` holds the pair's row of :func:`cisomics.get.methylmix`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> cases = co.get.methylmix_samples(mdata, "GENE0021").query("not is_reference")
    >>> cases.groupby("state")["dm_value"].first().round(1).to_dict()
    {0: 0.0, 1: 0.4}
    """
    fit = _data.find_fit(data, key, mod, cohort)
    pair = fit.find(feature, gene)
    features = pd.Index([pair["feature"]])
    states = fit.states(features)
    mixtures = fit.mixtures.loc[features]
    values, chances = (own[:, 0] for own in _posteriors(mixtures, fit.beta_values(fit.cases, features), states))
    cases = pd.DataFrame({"is_reference": False, "beta": values, "state": states[:, 0]}, fit.cases)
    cases["dm_value"] = _data.state_values(mixtures, states)[:, 0]
    cases["posterior"] = np.take_along_axis(chances, states, axis=1)[:, 0]
    cases[[f"posterior_{state}" for state in range(pair["n_states"])]] = chances[:, : pair["n_states"]]
    normals = {"is_reference": True, "beta": fit.beta_values(fit.normals, features)[:, 0], "state": np.int8(-1)}
    table = pd.concat([cases, pd.DataFrame(normals, fit.normals)])
    table.insert(2, "expression", fit.expression(pair["gene"]))
    table.attrs = pair.to_dict()
    return table


def methylmix_probes(
    data: _data.Data, gene: str, *, cohort: str | None = None, mod: str | None = None, key: str = "methylmix"
) -> pd.DataFrame:
    """Return all the features of one gene, fitted or not, in genome order.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.
    gene
        The gene.

    Returns
    -------
    A row for each `feature` and `state`, which is -1 for a feature that was not fitted: its `share` of the cases, their
    `mean` and its `dm_value`; and the feature's `reference_mean`, coordinates, and whether it is the gene's `driver`.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> co.get.methylmix_probes(mdata, "GENE0021").query("driver")["dm_value"].round(1).tolist()
    [0.0, 0.4]
    """
    fit = _data.find_fit(data, key, mod, cohort)
    pairs = _data.keep(fit.pairs[fit.pairs["feature"].isin(fit.var.index)], "gene", [gene]).set_index("feature")
    features, fitted = pairs.index, pairs.index[pairs["n_states"] > 0]
    values, states = fit.beta_values(fit.cases, features), np.full((len(fit.cases), len(features)), -1, np.int8)
    states[:, features.isin(fitted)] = fit.states(fitted)
    cells = pd.DataFrame(
        {"feature": np.resize(features.to_numpy(object), values.size), "state": states.ravel(), "beta": values.ravel()}
    )
    table = cells.groupby(["feature", "state"])["beta"].agg(share="count", mean="mean").reset_index()
    table = table[(table["state"] >= 0) | ~table["feature"].isin(fitted)]
    table = table.assign(share=table["share"] / table.groupby("feature")["share"].transform("sum").clip(lower=1))
    table = table.merge(
        methylmix_states(data, cohort=cohort, mod=mod, key=key)[["feature", "state", "dm_value"]], how="left"
    )
    described = fit.var.rename(columns={own: name for name, own in coordinate_columns(fit.var.columns).items()})
    described = described[described.index.isin(features)].reindex(columns=COORDINATES).astype({"chromosome": object})
    normals = pd.DataFrame(fit.beta_values(fit.normals, features), columns=features).mean()
    described = described.assign(
        reference_mean=fit.mixtures["reference_mean"].reindex(features).fillna(normals), driver=pairs["driver"]
    )
    table = table.join(described, on="feature").sort_values([*COORDINATES, "feature", "state"], ignore_index=True)
    table.attrs["has_reference"] = fit.has_reference
    return table


def _posteriors(mixtures: pd.DataFrame, values: Floats, states: Ints) -> tuple[Floats, Floats]:
    # A value that was imputed since has no state.
    values = np.where(states < 0, np.nan, values)
    if (changed := (label_samples(values, _data.by_state(mixtures, "cut")) != states).any(axis=0)).any():
        names = examples(mixtures.index[changed])
        msg = f"The beta values of {names} are not those fitted. Run `cisomics.tl.methylmix` again."
        raise ValueError(msg)
    return values, posteriors(values, *(_data.by_state(mixtures, name) for name in ("a", "b", "weight")))


def methylmix_model(
    data: _data.Data, *, cohort: str | None = None, mod: str | None = None, key: str = "methylmix"
) -> AnnData:
    """Return the drivers' fitted states without any sample, to share and to apply to new ones.

    Parameters
    ----------
    data, cohort, mod, key
        As for :func:`cisomics.get.methylmix`.

    Returns
    -------
    An AnnData of no samples x drivers. Save it with `.write("model.h5ad")`, and give it or its path to
    :func:`cisomics.tl.methylmix_predict`. It has the mixtures, the calls, the settings, and the features' genes,
    positions and probes: no sample's name or annotation, and of values only the means of states and the cuts between
    them.

    Examples
    --------
    >>> import cisomics as co
    >>> mdata, _ = co.datasets.simulate()
    >>> co.tl.methylmix(mdata)
    >>> model = co.get.methylmix_model(mdata)
    >>> model.write("model.h5ad")
    >>> model.n_obs
    0
    """
    return _data.find_fit(data, key, mod, cohort).model()
