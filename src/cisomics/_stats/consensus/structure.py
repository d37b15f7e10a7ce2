"""Whether there are clusters at all, and how many. Stability cannot tell: any gradient is cut at the same place."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from cisomics._blocks import run
from cisomics._stats.consensus import kmeans
from cisomics._stats.consensus.matrix import Summary
from cisomics._types import Bools, Floats, Ints

_N_NULLS, _N_STARTS, _MOST_SAMPLES = 20, 4, 1000
_MAX_PVALUE, _MIN_CLASS = 0.01, 3
_STABLE, _HARDLY_STABLE = 0.8, 0.5
# The two halves of an even gradient are 3.5 apart.
_APART = 4


def cluster_pvalues(gram: Floats, ks: Ints, seed: int, *, n_jobs: int) -> Floats:
    """Test whether k-means explains more than in samples spread evenly along the same principal components."""
    kept = np.sort(np.random.default_rng([seed, 1]).permutation(len(gram))[:_MOST_SAMPLES])
    part, n = _recentred(gram[np.ix_(kept, kept)]), len(kept)
    squares = np.linalg.eigvalsh(part)[::-1][: n - 1]
    lengths = np.sqrt(squares[squares > 1e-6 * squares[0]])

    def explained(null: int) -> Floats:
        generator, products = np.random.default_rng([seed, 2, null]), part
        if null:
            scores = generator.random((n, len(lengths)))
            scores = np.linalg.qr(scores - scores.mean(axis=0))[0] * lengths
            products = scores @ scores.T
        starts = kmeans.draw(n, n, _N_STARTS, generator)
        return kmeans.cluster(products.astype(np.float32), starts, ks, kmeans.count_seeds(ks, n))[1].max(axis=1)

    observed, *nulls = run(explained, range(1 + _N_NULLS), n_jobs=n_jobs, label="Testing for clusters")
    spread = np.std(nulls, axis=0, ddof=1).clip(1e-9) * np.sqrt(1 + 1 / _N_NULLS)
    return special.stdtr(_N_NULLS - 1, (np.mean(nulls, axis=0) - observed) / spread)


def closest_classes(gram: Floats, classes: Ints) -> Bools:
    """Mark the samples of the two classes whose means are nearest."""
    members = np.eye(classes.max() + 1)[classes] / np.bincount(classes)
    products = members.T @ (gram @ members.astype(gram.dtype))
    first, second = np.triu_indices(len(products), 1)
    pair = (products[first, first] + products[second, second] - 2 * products[first, second]).argmin()
    return np.isin(classes, (first[pair], second[pair]))


def correlation_pvalue(gram: Floats, squares: Floats) -> float:
    """Test whether features are correlated at all in some samples, given their products and each feature's squares.

    The sum of the features' squared cross-products is compared with a gamma of its mean and variance if they are not.
    """
    shares, df, gram = squares / squares.sum().clip(1e-300), len(gram) - 1, _recentred(gram)
    mean = (shares.sum() - (shares**2).sum()) / df
    if mean < 1e-12 or df < 2:
        return 1.0
    variance = 4 * ((shares**2).sum() ** 2 - (shares**4).sum()) / df**2
    observed = np.vdot(gram, gram) / np.trace(gram) ** 2 - (shares**2).sum()
    return float(special.gammaincc(mean**2 / variance, max(observed, 0) * mean / variance))


def _recentred(gram: Floats) -> Floats:
    """Return the samples' products about their own mean."""
    means = gram.mean(axis=0, dtype=np.float64)
    return gram - means - (means - means.mean())[:, None]


def least_distance(gram: Floats, classes: Ints) -> float:
    """Return how far apart the closest two classes are, in standard deviations along the line between their means."""
    members = np.eye(classes.max() + 1)[classes]
    lengths, sizes = gram.diagonal().astype(np.float64), members.sum(axis=0)
    # Each sample's mean squared distance to the others of each class. Counting itself would set any classes apart.
    totals = np.outer(lengths, sizes) + lengths @ members - 2 * (gram @ members.astype(gram.dtype))
    to_class = totals / (sizes - members).clip(1)
    margins = to_class - to_class[np.arange(len(classes)), classes][:, None]
    means = members.T @ margins / sizes[:, None]
    variances = members.T @ (margins - means[classes]) ** 2 / (sizes[:, None] - 1).clip(1)
    distances = (means + means.T) / np.sqrt((variances + variances.T).clip(1e-12) / 2)
    return float(distances[np.triu_indices(len(sizes), 1)].min())


def choose_k(ks: Ints, summaries: Sequence[Summary], pvalues: Floats, distances: Floats) -> int:
    """Return the largest k that is stable and apart, else the largest stable one, else the most stable; 1 for none."""
    separation = np.array([own.separation for own in summaries])
    # Heavy tails give stable classes too, each of an outlier or two.
    n_groups = np.array([np.count_nonzero(np.bincount(own.classes) >= _MIN_CLASS) for own in summaries])
    has_groups = 2 * n_groups > ks
    is_real = (pvalues < _MAX_PVALUE) & has_groups & (separation >= _HARDLY_STABLE)
    is_stable = is_real & (separation >= _STABLE)
    is_best = is_real & (separation == separation[is_real].max(initial=0))
    return next(
        (int(ks[tier].max()) for tier in (is_stable & (distances >= _APART), is_stable, is_best) if tier.any()), 1
    )
