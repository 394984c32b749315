"""Writing a file never costs an input."""

import partita as pt
from tests.helpers import refused


def test_an_output_never_replaces_an_input(write, iris):
    path = write(iris.to_csv(index=False))
    with refused("output_is_input", path=str(path)):
        pt.manova(path, "Species").to_json(path)
    assert len(pt.read(path)) == 150
