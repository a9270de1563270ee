import csv

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ratinglab.serving.output import write

ids = st.text(st.sampled_from("0 1.e,\"'\r\n\t=-@é電"), min_size=1, max_size=5)


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(blocks=st.lists(st.lists(st.tuples(ids, ids), max_size=3), min_size=1, max_size=3))
def test_any_ids_come_back_from_a_csv_written_in_blocks(tmp_path_factory, blocks):
    file = tmp_path_factory.getbasetemp() / "written.csv"
    write((pd.DataFrame(rows, columns=["user", "item"], dtype="str") for rows in blocks), file)
    with file.open(encoding="utf-8", newline="") as stream:
        found = list(map(tuple, csv.reader(stream)))
    assert found == [("user", "item"), *(row for rows in blocks for row in rows)]
