"""Error against how many ratings a user or an item has."""

import numpy as np
import pandas as pd

BANDS = 5


def activity_bands(errors: pd.DataFrame) -> pd.DataFrame:
    """A row for each band of about a fifth of the ids, from the least active.

    `errors` has a row for each id. Ids with equally many ratings share a band, so there may be
    fewer. `mse` is over the band's scored ratings; `median_mse` is that of its middle id.
    """
    edges = np.quantile(errors["ratings"], np.arange(1, BANDS) / BANDS, method="lower")
    bands = errors.assign(squared=errors["mse"] * errors["scored"]).groupby(
        np.searchsorted(edges, errors["ratings"])
    )
    table = bands.agg(
        fewest=("ratings", "min"),
        most=("ratings", "max"),
        typical=("ratings", "median"),
        ids=("ratings", "size"),
        scored=("scored", "sum"),
        mse=("squared", "sum"),
        median_mse=("mse", "median"),
    )
    return table.assign(mse=table["mse"] / table["scored"]).reset_index(drop=True)
