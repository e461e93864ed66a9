"""Let the settings of `linear` mean the same on every version of scikit-learn.

LogisticRegression replaced `penalty` by `l1_ratio` in 1.8 and removed it in 1.10, which also
deprecates `C` for its inverse, `alpha`.
"""

import math
from collections.abc import Mapping

from sklearn.linear_model import LogisticRegression

from nofluke.errors import InputError, require_choice

_PENALTIES: dict[object, dict[str, float]] = {
    "l1": {"l1_ratio": 1.0},
    "l2": {"l1_ratio": 0.0},
    "elasticnet": {},
    None: {"C": math.inf},
}


def as_installed(written: Mapping[str, object]) -> dict[str, object]:
    """A user's settings of LogisticRegression, as the installed version spells them."""
    settings, defaults = dict(written), LogisticRegression().get_params()
    if "penalty" in settings and "penalty" not in defaults:
        require_choice("penalty", settings["penalty"], _PENALTIES)
        settings |= _PENALTIES[settings.pop("penalty")]
    # Before 1.8, l1_ratio is ignored under the default penalty.
    if settings.get("l1_ratio") and defaults.get("penalty") == "l2":
        settings.setdefault("penalty", "elasticnet")
    if "C" in settings and "alpha" in defaults:
        if "alpha" in settings:
            raise InputError("linear has two strengths of penalty. Give C or alpha, not both.")
        inverse = settings.pop("C")
        if not isinstance(inverse, int | float) or inverse <= 0:
            raise InputError(f"C must be a number above 0, as in linear:C=0.1; got {inverse!r}.")
        settings["alpha"] = 1 / inverse
    return settings
