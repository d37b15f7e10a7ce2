"""Flavors: presets of ordinary parameters."""

from typing import Any

from cisomics._messages import check_choice

# For each tool and parameter: its value by default, its value as published, and any other choices.
_OF_STATISTICS: dict[str, tuple[Any, ...]] = {
    "site_choice": ("sidak", "f_test"),
    "floor_effect_variance": (True, False),
}
_PRESETS: dict[str, dict[str, tuple[Any, ...]]] = {
    "cocoa": {
        "undefined": ("drop", "zero"),
        "tail": ("pearson3", "gamma", "sequential"),
    },
    "cocoa_profile": {"shared_edges": (False, True)},
    "methylmix": {
        "search": ("wide", "stepwise"),
        "state_test": ("fdr", "pvalue", "none"),
        "empirical_fdr": (True, False),
    },
    "differential_methylation": {"test": ("fdr", "pvalue")},
    "consensus_cluster": {"start": ("merge", "random")},
    "signatures": {"false_calls": ("mean", "median")},
    "iprofun": {
        **_OF_STATISTICS,
        "shuffle": ("residuals", "values"),
        "drop_cna_placeholders": (True, False),
    },
    "iprofun_from_stats": _OF_STATISTICS,
}
_FLAVORS = ("default", "published")


def resolve_flavor(tool: str, flavor: str, **given: Any) -> dict[str, Any]:
    """Fill each parameter left at `None` from the flavor, and check the others."""
    check_choice("flavor", flavor, _FLAVORS)
    resolved = {}
    for name, choices in _PRESETS[tool].items():
        resolved[name] = choices[_FLAVORS.index(flavor)] if given[name] is None else given[name]
        check_choice(name, resolved[name], choices)
    return resolved
