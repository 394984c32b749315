import json

import pytest


def figures(result):
    """All that a result exports, but for what a saved one cannot have."""
    tree = json.loads(result.to_json())
    return {key: value for key, value in tree.items() if key != "typical_rows"}


def same_tables(got, wanted):
    assert list(got) == list(wanted)
    for name, table in wanted.items():
        for column, values in table.items():
            # A p-value is compared by its digits, however small it is.
            floor = 0 if column.startswith("p_") else 1e-11
            near = [x if isinstance(x, str) else pytest.approx(x, rel=1e-9, abs=floor) for x in values]
            assert got[name][column] == near, (name, column)
