import itertools

import pytest

from ratinglab.data.prepare import prepare
from ratinglab.data.settings import DatasetSettings, SplitSettings
from ratinglab.errors import UserError
from ratinglab.workspace import Workspace


class Desk:
    """A workspace in which a test writes ratings files and prepares them."""

    def __init__(self, root):
        self.root = root
        self.workspace = Workspace(root)
        self.notices = []

    @staticmethod
    def ordinary():
        """Twelve users' (user, item, rating, time), eight each, in half stars from 1 to 5."""
        return [
            (f"{100 + user}", f"{200 + (user + 3 * n) % 11}", 1 + (user + n * n + n) % 9 / 2, time)
            for user, n in itertools.product(range(12), range(8))
            for time in [1_000_000_000 + 86_400 * ((37 * user + 101 * n) % 500)]
        ]

    @classmethod
    def text(cls, rows=None, separator=",", header="user,item,rating,time"):
        rows = cls.ordinary() if rows is None else rows
        lines = [header.split(",")] * bool(header) + list(rows)
        return "".join(separator.join(map(str, cells)) + "\n" for cells in lines)

    def write(self, content, name="ratings.csv"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def prepare(self, content=None, split="kfold", *, frame=None, versioned=False, **dataset):
        """Prepare `content` (text, bytes, or rows to put under a header), or what `path=` names."""
        if content is not None:
            dataset["path"] = self.write(
                self.text(content) if isinstance(content, list) else content
            )
        return prepare(
            DatasetSettings.parse({"name": "file", **dataset}, "dataset"),
            SplitSettings.parse({"name": split} if isinstance(split, str) else split, "split"),
            self.workspace,
            frame=frame,
            versioned=versioned,
            notify=self.notices.append,
        )

    def refusal(self, *arguments, **settings):
        with pytest.raises(UserError) as caught:
            self.prepare(*arguments, **settings)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    @staticmethod
    def ratings(prepared, role=None):
        """{(user, item): rating} of all rows, or of those with a role in the first fold."""
        rows = prepared.rows if role is None else prepared.rows[prepared.roles(0) == role]
        return {
            (prepared.user_ids[user], prepared.item_ids[item]): float(rating)
            for user, item, rating in zip(rows.user, rows.item, rows.rating, strict=True)
        }


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture(scope="module")
def shared_desk(tmp_path_factory):
    """For property tests, whose examples share their fixtures."""
    return Desk(tmp_path_factory.mktemp("desk"))
