"""A section for each result that the page describes. The others are in the workbook alone."""

from collections.abc import Callable

from mudata import MuData

from cisomics._cli.record import recorded
from cisomics._cli.report import cocoa, iprofun, methylmix, survival
from cisomics._cli.report.parts import Section, spoken
from cisomics._cli.results import Result

_SECTIONS: dict[str, tuple[str, Callable[[MuData, Result], Section]]] = {
    "cocoa": ("COCOA", cocoa.section),
    "methylmix": ("MethylMix", methylmix.section),
    "consensus_cluster": ("Subtypes", methylmix.subtypes),
    "iprofun": ("iProFun", iprofun.section),
    "iprofun_hotspots": ("Hotspots", iprofun.hotspots),
    "iprofun_arms": ("Arms", iprofun.arms),
    "iprofun_hubs": ("Hubs", iprofun.hubs),
    "survival": ("Survival", survival.section),
}
_METHODS = ("COCOA", "MethylMix", "iProFun")


def sections(mdata: MuData, results: list[Result]) -> list[Section]:
    """Describe each result. Where a tool has several, the titles tell them apart."""
    found = []
    for result in (own for own in results if own.tool in _SECTIONS):
        section = _SECTIONS[result.tool][1](mdata, result)
        mods = {own.mod for own in results if own.tool == result.tool}
        apart = [spoken(result.mod)] * (len(mods) > 1 and result.mod is not None)
        apart += [result.key] * (not result.has_usual_key)
        section.title += f" ({', '.join(apart)})" * bool(apart)
        found.append(section)
    return found


def not_run(mdata: MuData, results: list[Result]) -> dict[str, str]:
    """Name the methods without a result, with any reason that the command gave."""
    present = {_SECTIONS[own.tool][0] for own in results if own.tool in _SECTIONS}
    reasons = dict.fromkeys(_METHODS, "not run.") | dict(recorded(mdata, "skipped"))
    return {name: reason for name, reason in reasons.items() if name not in present}
