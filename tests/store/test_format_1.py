"""Files of format 1 open with the figures of the release that wrote them, which calls.py froze in figures.json."""

import json

import pytest

import partita as pt
from tests.helpers import FOLD_CHANGES, VERDICTS, facts, printed, same_analysis, same_frame, wilks
from tests.store.calls import FORMAT_1, SAVED, SUMMARIES, analysed, from_text, main_tables
from tests.store.comparing import figures, own_notes, same_tables

RELEASE = json.loads((FORMAT_1 / "figures.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", SAVED)
def test_format_1_results_open(name):
    loaded, wanted = pt.load(FORMAT_1 / f"{name}.partita"), SAVED[name]()
    same_tables(main_tables(loaded), main_tables(wanted), is_refitted=True)
    same_frame(loaded.roles, wanted.roles)
    assert list(map(facts, own_notes(loaded))) == list(map(facts, wanted.notes))
    if hasattr(loaded, "predict"):
        rows = pt.datasets.holidays() if name == "cluster_of_ca" else pt.datasets.iris()
        assert loaded.predict(rows).equals(wanted.predict(rows))


def test_every_file_has_its_call_and_its_figures():
    assert {path.stem for path in FORMAT_1.glob("*.partita")} == set(RELEASE) == set(SAVED | SUMMARIES)


@pytest.mark.parametrize("name", RELEASE)
def test_figures_and_notes_are_the_releases(name):
    result, wanted = analysed(pt.load(FORMAT_1 / f"{name}.partita")), RELEASE[name]
    assert result.n == wanted["n"]
    same_tables(main_tables(result), wanted["tables"])
    # Notes that were saved keep their words. The others are made anew, and may have been reworded.
    # Box's M no longer chooses the test, so its note is gone.
    kept = [note for note in wanted["notes"] if "Box's M" not in note]
    assert list(map(facts, own_notes(result))) == list(map(facts, kept))
    assert {note for note in result.notes if note.code == "from_format_1"} <= set(wanted["notes"])


@pytest.mark.parametrize("name", RELEASE)
def test_saved_again_it_opens_the_same(name, tmp_path):
    old = pt.load(FORMAT_1 / f"{name}.partita")
    old.save(tmp_path / "again")
    assert figures(analysed(pt.load(tmp_path / "again"))) == figures(analysed(old))


def test_format_1_summaries_open_and_merge(iris):
    saved = pt.load(FORMAT_1 / "first_75_irises.partita")
    printed(wilks(pt.manova(saved + pt.summarize(iris[75:], "Species"))), "0.02343863")
    same_frame(pt.mca(pt.load(FORMAT_1 / "penguins.partita")).axes, pt.mca(pt.datasets.penguins()).axes)


@pytest.mark.parametrize("step", [1, -1], ids=["old first", "new first"])
def test_an_old_summary_adds_to_a_new_one(step, iris, penguins):
    def total(name, new):
        return sum([pt.load(FORMAT_1 / f"{name}.partita"), new][::step])

    halves = total("first_75_irises", pt.summarize(iris[75:], "Species"))
    same_analysis(pt.analyze(halves), pt.analyze(iris, "Species"), apart_from=VERDICTS + FOLD_CHANGES)
    result, wanted = pt.analyze(total("text_file", from_text(slice(200, None)))), pt.analyze(from_text(slice(None)))
    same_analysis(result, wanted, apart_from=VERDICTS + FOLD_CHANGES)
    assert result.schema.set_aside == wanted.schema.set_aside
    twice = pt.famd(total("penguins", pt.summarize(penguins)))
    same_frame(twice.levels.coordinates, pt.famd(penguins).levels.coordinates)
    assert twice.n == 2 * 342


def test_reasons_become_codes():
    reasons = pt.load(FORMAT_1 / "text_file.partita").schema.set_aside
    assert reasons == {"remark": "excluded", "id": "row_numbers", "seen": "dates", "unused": "empty"}
    assert all(isinstance(reason, pt.Reason) for reason in reasons.values())


def test_absent_parts_and_unnamed_sides_are_still_known():
    result = pt.load(FORMAT_1 / "analysis_without_manova.partita")
    assert (result.manova, result.discriminant) == (None, None)
    assert pt.load(FORMAT_1 / "unnamed_table.partita").schema.unnamed == SAVED["unnamed_table"]().schema.unnamed != ()
