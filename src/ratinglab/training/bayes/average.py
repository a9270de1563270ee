"""The average of many factorizations, kept as one of bounded rank.

The draws' factors cannot be averaged, since they rotate freely. Their products can, but the full
matrix is too large to form. So factors are stacked side by side, and whenever the stack is full it
is cut back to its leading singular vectors.
"""

import numpy as np

from ratinglab.data.rows import Floats, Indices


class Average:
    """Averages `user vector · item vector + user bias + item bias` over draws.

    Users and items weigh by their numbers of ratings, so the error of truncation falls on the pairs
    least likely to be asked for. Biases are averaged exactly.
    """

    def __init__(self, user_counts: Indices, item_counts: Indices, width: int) -> None:
        """`width` bounds the rank of the result, and must be at least that of a draw."""
        self._width, self._used, self._draws = width, 0, 0
        self._shares = [(c / c.sum()).astype(np.float32) for c in (user_counts, item_counts)]
        self._stacks = [np.empty((len(share), 2 * width), np.float32) for share in self._shares]
        self._biases = [np.zeros(len(share)) for share in self._shares]

    def add(self, users: Floats, items: Floats) -> None:
        """Take in one draw: each side's rows, with the bias last."""
        rank = users.shape[1] - 1
        if self._used + rank > 2 * self._width:
            self._truncate()
        # Centre the vectors, so that a bias is the whole effect of its user or item.
        user_centre, item_centre = self._shares[0] @ users, self._shares[1] @ items
        users = users - user_centre
        self._biases[0] += users[:, -1] + users[:, :-1] @ item_centre[:-1]
        self._biases[1] += items[:, -1] + items[:, :-1] @ user_centre[:-1] + user_centre[-1]
        centred = users, items - item_centre
        for stack, share, rows in zip(self._stacks, self._shares, centred, strict=True):
            stack[:, self._used : self._used + rank] = rows[:, :-1] * np.sqrt(share)[:, None]
        self._used += rank
        self._draws += 1

    def result(self) -> tuple[Floats, Floats]:
        """Users' and items' rows, with the bias last and the strongest coordinate first."""
        self._truncate()
        users, items = (
            np.column_stack(
                [stack[:, : self._used] / np.sqrt(share * self._draws)[:, None], bias / self._draws]
            ).astype(np.float32)
            for stack, share, bias in zip(self._stacks, self._shares, self._biases, strict=True)
        )
        return users, items

    def _truncate(self) -> None:
        """The SVD of `left @ right.T`, from the two small Gram matrices."""
        left, right = (stack[:, : self._used] for stack in self._stacks)
        left_gram, right_gram = ((side.T @ side).astype(np.float64) for side in (left, right))
        energy, axes = np.linalg.eigh(left_gram)
        root = axes * np.sqrt(energy.clip(min=0))
        squares, turn = np.linalg.eigh(root.T @ right_gram @ root)
        # The strongest always stays, so that there is a vector even when there is nothing to say.
        self._used = int(np.clip(np.sum(squares > 1e-7 * squares[-1]), 1, self._width))
        singular = np.sqrt(squares[::-1][: self._used].clip(min=1e-20))
        to_right = root @ turn[:, ::-1][:, : self._used] / np.sqrt(singular)
        to_left = right_gram @ to_right / singular
        self._stacks[0][:, : self._used] = left @ to_left.astype(np.float32)
        self._stacks[1][:, : self._used] = right @ to_right.astype(np.float32)
