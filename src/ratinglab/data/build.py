"""Read, clean and split."""

import numpy as np
import pandas as pd

from ratinglab.data.prepared import Contents
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.data.sources import Source
from ratinglab.data.splits import assign_roles
from ratinglab.digest import digest_of


def from_source(source: Source, dataset: DatasetSettings, split: SplitSettings) -> Contents:
    with source.ratings.open() as stream:
        table = pd.read_csv(stream, sep=r",|\t|::", engine="python", header=None, dtype=str)
    table = table[pd.to_numeric(table[2], errors="coerce").notna()].drop_duplicates([0, 1])
    users, items = (sorted(set(table[c]), key=lambda x: (len(x), x)) for c in (0, 1))
    user = pd.Index(users).get_indexer(table[0]).astype(np.int32)
    item = pd.Index(items).get_indexer(table[1]).astype(np.int32)
    order = np.lexsort((item, user))
    user, item, rating = user[order], item[order], table[2].to_numpy(np.float32)[order]
    scale = dataset.scale or (float(rating.min()), float(rating.max()))
    roles = assign_roles(user, None, split)
    digest = digest_of(users, items, user, item, rating, scale)
    facts = {
        "name": source.ratings.path.stem if dataset.name == "file" else dataset.name,
        "source": source.ratings.name,
        "data_digest": digest,
        "split_digest": digest_of(digest, roles),
        "scale": scale,
        "folds": len(roles),
        "summary": [f"{len(user):,} ratings, {len(users):,} users, {len(items):,} items"],
        "counts": {"ratings": len(user), "users": len(users), "items": len(items)},
    }
    arrays = {"user": user, "item": item, "rating": rating, "roles": roles}
    return Contents(arrays, {"user_ids": users, "item_ids": items}, facts)
