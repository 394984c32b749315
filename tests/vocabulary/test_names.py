"""Finding the column that a user means."""

import partita as pt
from tests.helpers import BODY, refused


def test_column_names_are_found_loosely_when_unambiguous(write):
    assert pt.manova(write("Site ,x,y\n" + BODY), "site").n == 6
    with refused("ambiguous_name", name="site", alike=["Site", "SITE"]):
        pt.manova(write("Site,SITE,y\n" + BODY), "site")
