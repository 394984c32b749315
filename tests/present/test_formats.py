"""Rounding."""

from partita.present.formats import contrasted, percent, probability


def test_rounding():
    assert contrasted(1e7 + 5.006, 1e7 + 5.843) == ("10,000,005.0", "10,000,005.8")
    assert [percent(x) for x in (0, 0.0004, 0.5, 0.997)] == ["0%", "0.04%", "50%", "99.7%"]
    assert [probability(0.0312), probability(3e-7), probability(0, -359.297)] == ["0.031", "3.0e-7", "5.0e-360"]
