"""JSON."""

import json

import numpy as np
import pandas as pd
import pytest

import partita as pt
from tests.helpers import PENGUINS, close


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_json_is_strict_and_unrounded(run, penguins):
    status, output, _ = run("analyze", PENGUINS, "--by", "species", "--json")
    tree, wanted = strict(output), pt.analyze(penguins, "species")
    assert status == 0
    assert tree["manova"]["tests"]["wilks"]["statistic"] == wanted.manova.tests.loc["wilks", "statistic"]
    close(pd.DataFrame(tree["description"]["levels_by_group"])["v_test"], wanted.description.levels_by_group["v_test"])
    separated = pt.describe({"g": list("aabb"), "k": [0, 0, 1, 1]}, "g")
    assert strict(separated.to_json())["numeric"][0]["f"] is None
    assert strict(pt.ca(np.outer([1, 2], [3, 4])).to_json())["axes"] == {}
