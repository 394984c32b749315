"""The sizes past which partita refuses at once, before memory runs out."""

from typing import NamedTuple

from partita.vocabulary.errors import DataError


class Limit(NamedTuple):
    most: int
    unit: str
    remedy: str

    def check(self, size: int, subject: str) -> None:
        if size > self.most:
            raise DataError(f"{subject} has {size:,} {self.unit} or more; the limit is {self.most:,}. {self.remedy}")


VARIABLES = Limit(8_000, "variables", "Choose fewer with `variables` or `exclude`.")
GROUPS = Limit(
    50_000, "groups", "If it is a measurement, cut it into classes first; if it is an identifier, choose another `by`."
)
LEVELS = Limit(200_000, "levels", "Pool its rare levels, or leave it out with `exclude`.")
CELLS = Limit(20_000_000, "cells", "Pool the rare groups or levels, or choose fewer `variables`.")
DENSE_CELLS = Limit(200_000_000, "cells", "Keep fewer axes, or pass a large table as a scipy.sparse matrix.")
SCATTER_CELLS = Limit(130_000_000, "cells (groups × variables²)", "Pool groups, or choose fewer `variables`.")
DERIVED_CELLS = Limit(
    25_000_000, "cells", "Ask for less: coordinates, cos² and contributions on a few axes stay cheap."
)
EXPORTED_CELLS = Limit(50_000_000, "cells", "Take it from the result in Python.")
PAIRS = Limit(2_000_000, "lines", "Pool groups, or test chosen ones with `contrast`.")
INTERVALS = Limit(50_000, "lines", "Pool groups, or choose fewer `variables`.")
CROSSED_CELLS = Limit(2_000, "cells", "Cross fewer factors, or pool their levels.")
SELECTED_VARIABLES = Limit(300, "variables", "Choose fewer `variables` to start from.")
PERMUTED_CELLS = Limit(10**11, "steps (rows × variables × permutations)", "With this many rows, the usual tests hold.")
RESAMPLED_CELLS = Limit(10**9, "steps (cells × resamples)", "Ask for fewer resamples.")
REFIT_STEPS = Limit(10**12, "steps (rows × variables × rank²)", "With this many rows, do without `shrinkage`.")
CROSSED_LEVELS = Limit(4_000, "levels in all", "Pool rare levels, or leave the columns with most out with `exclude`.")
