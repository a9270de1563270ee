"""The plain arrays that models are trained on and scored against."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Rows:
    """Some of a dataset's ratings. `n_users` and `n_items` count the whole dataset's ids."""

    user: Indices
    item: Indices
    rating: Floats
    n_users: int
    n_items: int

    def __len__(self) -> int:
        return len(self.rating)

    def __getitem__(self, chosen: NDArray[Any] | slice) -> "Rows":
        user, item, rating = self.user[chosen], self.item[chosen], self.rating[chosen]
        return Rows(user, item, rating, self.n_users, self.n_items)
