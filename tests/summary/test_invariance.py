"""Row order, batching, merging, units and the scale of weights change nothing."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from tests.helpers import close, mixed, pieces, same_analysis, same_frame

seeds = st.integers(0, 10_000)
gaps = st.sampled_from([0.0, 0.1])
weights = st.sampled_from([{}, {"weights": "w"}, {"frequency": "f"}, {"weights": "w", "frequency": "f"}])
VARIABLES = {"variables": ["x", "y", "z", "colour", "answer"]}


def weighted(seed, gaps):
    random = np.random.default_rng(seed)
    return mixed(seed, gaps=gaps).assign(w=random.lognormal(0, 0.5, 120), f=random.integers(0, 4, 120))


@given(seeds, gaps, weights)
def test_row_order(seed, gaps, weights):
    frame = weighted(seed, gaps)
    shuffled = frame.sample(frac=1, random_state=seed)
    same_analysis(pt.analyze(shuffled, "g", **weights, **VARIABLES), pt.analyze(frame, "g", **weights, **VARIABLES))


@given(seeds, gaps, weights, st.lists(st.integers(0, 120), max_size=4))
def test_batching(seed, gaps, weights, cuts):
    frame = weighted(seed, gaps).sort_values("g")
    batches = iter(pieces(frame, *sorted(cuts)))
    same_analysis(pt.analyze(batches, "g", **weights, **VARIABLES), pt.analyze(frame, "g", **weights, **VARIABLES))


@given(seeds, gaps, weights, st.integers(10, 110))
def test_merging(seed, gaps, weights, cut):
    frame = weighted(seed, gaps).sort_values("g")
    first, second = (pt.summarize(part, "g", **weights, **VARIABLES) for part in pieces(frame, cut))
    same_analysis(pt.analyze(second + first), pt.analyze(frame, "g", **weights, **VARIABLES))


@given(seeds, st.lists(st.integers(-12, 12), min_size=3, max_size=3))
def test_units(seed, powers):
    frame = mixed(seed)
    changed = frame.assign(**{name: (frame[name] + 100) * 10.0**p for name, p in zip("xyz", powers, strict=True)})
    ours, theirs = pt.analyze(changed, "g"), pt.analyze(frame, "g")
    same_frame(ours.manova.tests, theirs.manova.tests)
    same_frame(ours.discriminant.transform(changed), theirs.discriminant.transform(frame))
    close(ours.description.numeric_by_group["v_test"], theirs.description.numeric_by_group["v_test"], atol=1e-10)


@given(seeds, gaps)
def test_frequency_is_the_expanded_table(seed, gaps):
    frame = weighted(seed, gaps)
    expanded = frame.loc[frame.index.repeat(frame["f"])]
    for options in (VARIABLES, VARIABLES | {"weights": "w"}):
        same_analysis(pt.analyze(frame, "g", frequency="f", **options), pt.analyze(expanded, "g", **options))


@given(seeds, gaps, st.sampled_from([1e-6, 1 / 8, 3, 1e9]))
def test_scale_of_weights(seed, gaps, scale):
    frame = weighted(seed, gaps)
    scaled = pt.analyze(frame.assign(w=frame["w"] * scale), "g", weights="w", **VARIABLES)
    same_analysis(scaled, pt.analyze(frame, "g", weights="w", **VARIABLES))
    same_analysis(pt.analyze(frame.assign(w=scale), "g", weights="w", **VARIABLES), pt.analyze(frame, "g", **VARIABLES))
