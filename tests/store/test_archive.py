"""Summaries and results come back from their files exactly, or are refused."""

import json
import pickle
import zipfile

import numpy as np
import pytest

import partita as pt
from tests.helpers import mixed, refused, same_analysis, same_frame
from tests.store.calls import FORMAT_1, SAVED
from tests.store.comparing import figures


@pytest.mark.parametrize("name", SAVED)
def test_results_round_trip_exactly(name, tmp_path):
    result = SAVED[name]()
    result.save(tmp_path / "saved")
    loaded = pt.load(tmp_path / "saved")
    assert type(loaded) is type(result)
    assert figures(loaded) == figures(result)
    assert "<svg" in loaded.to_html()
    assert figures(pickle.loads(pickle.dumps(result))) == figures(result)


def test_summaries_round_trip_exactly_and_hold_no_path(tmp_path, write):
    frame = mixed(0, gaps=0.1).assign(flag=[True, False] * 60, w=np.linspace(1, 2, 120))
    summary = pt.summarize(write(frame.to_csv(index=False), "private-name.csv"), ["g", "flag"], weights="w")
    summary.save(tmp_path / "saved")
    same_analysis(pt.analyze(pt.load(tmp_path / "saved")), pt.analyze(summary), rtol=0)
    assert b"private-name" not in zipfile.ZipFile(tmp_path / "saved").read("partita.json")


def test_damage_is_refused_or_harmless(write):
    whole = (FORMAT_1 / "first_75_irises.partita").read_bytes()
    wanted = pt.manova(pt.load(write(whole))).tests
    for length in (0, 40, len(whole) // 2, len(whole) - 5):
        with refused("damaged"):
            pt.load(write(whole[:length]))
    for position in range(0, len(whole), 7):
        try:
            loaded = pt.load(write(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :]))
        except pt.DataError:
            continue
        same_frame(pt.manova(loaded).tests, wanted, rtol=0)


@pytest.mark.parametrize(
    ("manifest", "code"),
    [({"format": 3}, "newer_format"), ({"format": 1, "content": {"type": "Popen"}}, "damaged")],
)
def test_newer_or_foreign_files(tmp_path, manifest, code):
    with zipfile.ZipFile(tmp_path / "file", "w") as archive:
        archive.writestr("partita.json", json.dumps(manifest))
    with refused(code):
        pt.load(tmp_path / "file")
