"""Every part of a summary is the same however its rows arrive, and a method builds only those that it needs."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita as pt
from partita.sources.batches import to_batch
from partita.sources.files.options import FileOptions
from partita.sources.opening import open_source
from partita.summary.moments import Moments
from partita.summary.parts.breakdowns import Breakdowns
from partita.summary.parts.burt import Burt
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.design import Design
from partita.summary.parts.mentions import Mentions
from partita.summary.parts.moments import GroupMoments
from partita.summary.parts.occasion_moments import OccasionMoments
from partita.summary.parts.part import Part
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.slopes import SlopeSums
from partita.summary.parts.supplements import Supplements
from partita.summary.parts.target import TargetMoments
from partita.summary.parts.wholes import Wholes
from partita.summary.parts.zeros import Zeros
from partita.summary.summary import merged
from partita.summary.tidy import tidied
from tests.helpers import close, mixed, pieces

VARIABLES = pt.Schema(numeric=("x", "y", "z"), categorical=("colour", "answer"))
PARTS = {
    "moments": (GroupMoments.with_products, replace(VARIABLES, by=("g",))),
    "occasion_moments": (OccasionMoments.of, replace(VARIABLES, by=("g",))),
    "crosstabs": (Crosstabs.of, replace(VARIABLES, by=("g",))),
    "quantiles": (Quantiles.of, replace(VARIABLES, by=("g",))),
    "zeros": (Zeros.of, pt.Schema(by=("g",), numeric=("x", "amount"), categorical=("colour", "answer"))),
    "wholes": (
        Wholes.of,
        pt.Schema(by=("g",), numeric=("size", "mass"), transform=pt.Transform(parts=("size", "mass"))),
    ),
    "slopes": (partial(SlopeSums.of, covariates=["z", "x"]), replace(VARIABLES, by=("g",))),
    "design": (GroupMoments.with_products, replace(VARIABLES, by=("g",), strata="other", unit="unit")),
    "mentions": (Mentions.of, pt.Schema(by=("g",), categorical=("answer", "other"))),
    "breakdowns": (Breakdowns.of, replace(VARIABLES, by=("g",))),
    "burt": (Burt.of, VARIABLES),
    "supplements": (Supplements.of, replace(VARIABLES, optional=("y", "z"))),
    "target": (TargetMoments.of, VARIABLES),
}

every_part = pytest.mark.parametrize("name", PARTS)
seeds = st.integers(0, 10_000)
roles = st.sampled_from([{}, {"weights": "w"}, {"frequency": "f"}, {"weights": "w", "frequency": "f"}])


def rows(seed):
    random = np.random.default_rng(seed)
    return (
        mixed(seed, gaps=0.15)
        .assign(w=random.lognormal(0, 0.5, 120), f=random.integers(0, 4, 120), other=random.choice(["yes", "no"], 120))
        .assign(unit=random.integers(0, 9, 120), amount=random.poisson(1, 120))
        .assign(size=random.lognormal(size=120), mass=random.lognormal(size=120))
    )


def summary_of(name, frames, roles):
    """Each frame is a batch of its own, however small."""
    need, schema = PARTS[name]
    batches = (to_batch(open_source(frame, FileOptions()).head, replace(schema, **roles)) for frame in frames)
    return tidied(merged(pt.Summary.of(batch, [Crosstabs.of, need]) for batch in batches))


def arrays(part):
    """What a part says, free of the origins that it happens to measure from."""
    match part:
        case None:
            return []
        case Moments():
            means = np.where(part.tally.count > 0, part.means, 0)
            return [part.tally.layers, means, part.squares, *([] if part.products is None else [part.products])]
        case GroupMoments():
            return arrays(part.complete) + arrays(part.incomplete)
        case Crosstabs():
            return [table.dense().layers for table in part.tables]
        case Quantiles():
            return [array for one in part.histograms for array in (one.bins, one.dropped_bits, one.tally.layers)]
        case Design(cells=cells):
            units = [cells.sampled.keys % 2**32, cells.sampled.strata, cells.sampled.rows, cells.units, cells.groups]
            return [*units, cells.sizes.layers, *arrays(cells.moments), *arrays(cells.crosstabs)]
        case Wholes():
            return [part.sums]
        case Zeros():
            return [part.weight, part.has_negative]
        case Mentions():
            return [part.counts, part.together, part.answering]
        case Breakdowns():
            return [*part.whole, *part.by_level, *part.by_number]
        case Burt():
            sums = part.sums + part.presence * part.origin
            return [part.tally.layers, part.weights, sums, part.presence, *arrays(part.others)]
        case Supplements():
            return [array for name in sorted(part.own) for array in supplement(part.own[name], name)]
        case SlopeSums():
            zeros, u = 0 * part.origin, part.scale[part.covariates]
            sums = part.about_means(Moments(None, zeros, zeros, zeros), np.arange(1, len(zeros) + 1))
            return [np.einsum("aibj,a,i,b,j->aibj", sums, u, part.scale, u, part.scale)]
        case TargetMoments():
            return arrays(part.pairs) + arrays(part.by_level)
    raise NotImplementedError(type(part))


def supplement(sums, name):
    """A number's sums speak for it and for the active variables. The gaps of other optional ones hold a filler."""
    columns = np.array([sums.numeric.index("x"), sums.numeric.index(name)])
    levels = np.arange(len(sums.burt.weights))
    return arrays(sums.moments.of_variables(columns)) + arrays(sums.burt.of_columns(levels, columns))


def same_part(name, got, wanted, tolerance=1e-10):
    assert (got.groups, got.levels) == (wanted.groups, wanted.levels)
    assert arrays(wanted.parts[name])
    for ours, theirs in zip(arrays(got.parts[name]), arrays(wanted.parts[name]), strict=True):
        close(ours, theirs, rtol=tolerance, atol=tolerance)


def test_every_kind_of_part_is_tested():
    assert set(PARTS) == {name for name, kind in Part.kinds.items() if kind.__module__.startswith("partita.")}


@every_part
@given(seeds, roles)
def test_row_order(name, seed, roles):
    frame = rows(seed)
    same_part(
        name, summary_of(name, [frame.sample(frac=1, random_state=seed)], roles), summary_of(name, [frame], roles)
    )


@every_part
@given(seeds, roles, st.sampled_from(["g", "colour", "x", "z"]), st.lists(st.integers(0, 120), max_size=3))
def test_batching(name, seed, roles, order, cuts):
    # Sorted, so that some batches lack a group or a level, and some have no gap in a number or nothing else.
    frame = rows(seed).sort_values(order)
    same_part(name, summary_of(name, pieces(frame, *sorted(cuts)), roles), summary_of(name, [frame], roles))


@every_part
def test_a_record_gives_the_part_back(name, tmp_path):
    # Quantiles blur their weights on purpose.
    summary = summary_of(name, pieces(rows(0), 50), {} if name == "quantiles" else {"weights": "w"})
    summary.save(tmp_path / "saved")
    for again in (pt.Summary.from_record(summary.record()), pt.load(tmp_path / "saved")):
        same_part(name, again, summary, tolerance=0)


NEEDS = {
    "manova": (lambda frame: pt.manova(frame, "g"), {"moments"}),
    "manova with a covariate": (lambda frame: pt.manova(frame, "g", covariates="z"), {"moments", "slopes"}),
    "discriminant": (lambda frame: pt.discriminant(frame, "g"), {"moments"}),
    "describe": (lambda frame: pt.describe(frame, "g"), {"moments", "crosstabs", "quantiles", "zeros"}),
    "analyze": (lambda frame: pt.analyze(frame, "g"), {"moments", "crosstabs", "quantiles", "zeros"}),
    "ca": (lambda frame: pt.ca(frame, "g", "colour"), {"crosstabs"}),
    "pca": (pt.pca, {"moments"}),
    "pca with a supplement": (lambda frame: pt.pca(frame, supplementary="z"), {"moments", "supplements"}),
    "mca": (pt.mca, {"moments", "crosstabs", "burt"}),
    "famd": (pt.famd, {"moments", "crosstabs", "burt"}),
    "describe_column": (lambda frame: pt.describe_column(frame, "y"), {"crosstabs", "target"}),
}


@pytest.mark.parametrize("method", NEEDS)
def test_a_method_builds_only_what_it_needs_and_once(method, monkeypatch):
    (call, wanted), built, build = NEEDS[method], [], pt.Summary.of
    monkeypatch.setattr(pt.Summary, "of", lambda *arguments: built.append(build(*arguments)) or built[-1])
    call(mixed(0, gaps=0.1))
    (summary,) = built
    assert set(summary.parts) == wanted
    if "moments" in wanted:
        assert (summary.moments.complete.products is None) == (method == "describe")


@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [1, 3]], ids=["some zeros", "no zero"])
@pytest.mark.parametrize("share_missing", [0, 0.05])
def test_an_array_has_its_zeros_counted_beside_late_negative_values(columns, share_missing):
    random = np.random.default_rng(1)
    values, groups = random.poisson(2, (5000, 4)) + np.array([0.0, 1, 0, 1]), random.integers(3, size=5000)
    values[random.random(values.shape) < share_missing] = np.nan
    values[4000, 2:] = -1
    values = np.ascontiguousarray(values[:, columns])
    zeros = pt.summarize(values, groups, quantiles=False).parts["zeros"]
    has_negative = np.array(columns) >= 2
    assert (zeros.has_negative == has_negative).all()
    assert (zeros.weight == [(values[groups == g] == 0).sum(axis=0) * ~has_negative for g in range(3)]).all()
