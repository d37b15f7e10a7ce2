"""Say what imputation's limited search costs in accuracy, beside R's impute where that is installed."""

import inputs
import numpy as np
from speed.measure import time_r

import cisomics as co

_WITH_R = 20_000


def plain_search(values: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Impute some features from their 15 nearest among all."""
    observed, filled = (~np.isnan(values)).astype(np.float64), np.nan_to_num(values)
    own_observed, own = observed[:, features].T, filled[:, features].T
    distances = (own**2 @ observed + own_observed @ filled**2 - 2 * own @ filled) / (own_observed @ observed)
    distances[np.arange(len(features)), features] = np.inf
    return np.nanmean(values[:, np.argpartition(distances, 15)[:, :15]], axis=2)


def report(n_features: int) -> None:
    """Print root mean squared errors against the hidden 1% of the values."""
    gapped, truth = inputs.methylome(n_features, missing=0.01), inputs.methylome(n_features)
    filled, is_gap = co.pp.impute_knn(gapped, copy=True).X, np.isnan(gapped.X)

    def error(estimates: np.ndarray, features: np.ndarray | slice = slice(None)) -> float:
        return np.sqrt(np.mean((estimates - truth.X[:, features])[is_gap[:, features]] ** 2))

    print(f"{n_features:,} x 300: {error(filled):.4f}; by each feature's mean {error(np.nanmean(gapped.X, 0)):.4f}")
    if n_features == _WITH_R and (theirs := time_r("impute", {"gapped": gapped.to_df(), "truth": truth.to_df()})):
        print(f"  R: {theirs[1]:.4f}")
    some = np.arange(0, n_features, n_features // 1000)
    exact = np.hstack([plain_search(gapped.X, part) for part in np.array_split(some, 4)])
    excess = error(filled[:, some], some) / error(exact, some) - 1
    print(f"  on {len(some):,} features, {excess:.1%} above a search of all")


if __name__ == "__main__":
    report(_WITH_R)
    report(450_000)
