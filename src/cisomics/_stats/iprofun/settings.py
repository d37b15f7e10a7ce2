"""The choices of an iProFun analysis."""

import math
from dataclasses import dataclass
from typing import Literal

from cisomics._stats.regression import SiteChoice

Direction = Literal["positive", "negative", "consistent", "none"]
Method = Literal["joint", "separate", "fwer"]
Rule = Literal["package", "paper"]
Shuffle = Literal["residuals", "values"]


@dataclass(frozen=True)
class Settings:
    """The choices that `tl.iprofun` and `tl.iprofun_from_stats` document."""

    site_choice: SiteChoice
    floor_effect_variance: bool
    rule: Rule
    tolerance: float
    min_posterior: float
    max_efdr: float
    max_fdr: float
    max_fwer: float
    seed: int
    max_prior_df: float = math.inf
    last_update: bool = False


@dataclass(frozen=True)
class Kind:
    """How one type of predictor is treated. It may have a mixture, for the posteriors, without joint calls."""

    direction: Direction
    method: Method
    has_mixture: bool
