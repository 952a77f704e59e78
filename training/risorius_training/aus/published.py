"""What Nicolle, Bailly and Chetouani (2016) report, to stand beside the user's figures."""

import math
from typing import Any

DISFA_AUS = tuple(f"AU{n:02}" for n in (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26))

# Tables 3 and 4: IRKR on DISFA, four person-independent folds.
_RMSE = (0.57, 0.49, 0.85, 0.29, 0.63, 0.62, 0.58, 0.47, 0.62, 0.59, 0.69, 0.69)
_CC = (0.697, 0.682, 0.677, 0.492, 0.647, 0.426, 0.832, 0.342, 0.35, 0.21, 0.862, 0.615)
_R_AUC = (0.94, 0.94, 0.91, 0.98, 0.94, 0.92, 0.96, 0.83, 0.86, 0.74, 0.94, 0.92)
DISFA = {
    au: {"rmse": rmse, "cc": cc, "r_auc": r_auc}
    for au, rmse, cc, r_auc in zip(DISFA_AUS, _RMSE, _CC, _R_AUC, strict=True)
}

# Gains in the mean CC over its AUs. Tables 1 and 2 are on Enhanced CK, and table 3 on DISFA.
ENTROPY_GAIN = 0.759 - 0.746
LASSO_GAIN = 0.775 - 0.759
APPEARANCE_GAIN = 0.49 - 0.50
BOTH_GAIN = 0.57 - 0.50


def on_disfa(scores: dict[str, Any]) -> dict[str, dict[str, float]]:
    """The paper's figures for those of these targets that have a correlation to set beside them."""
    return {
        n: DISFA[n] for n, own in scores.items() if n in DISFA and not math.isnan(own["cc"].value)
    }
