"""MANOVA, discriminant analysis and description of the same groups."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from partita.inference.laws import FTest
from partita.methods.description.description import Description
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.distances.wide import WideVerdict
from partita.methods.means.manova import ManovaResult
from partita.methods.result import Model, is_set_aside_for
from partita.methods.robustness.robustness import Fits, Repeatable
from partita.rows.reader import Scorer
from partita.store.archive import Record
from partita.summary.parts.crosstabs import Crosstabs
from partita.summary.parts.quantiles import Quantiles
from partita.summary.parts.zeros import Zeros
from partita.vocabulary.errors import DataError
from partita.vocabulary.notes import Note
from partita.vocabulary.schema import Reason, Schema

T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Model, Repeatable):
    """All that applies. A part that does not is None, and the notes say why."""

    manova: ManovaResult | None
    discriminant: DiscriminantResult | None
    description: Description
    _why_absent: tuple[Note, ...] = ()
    wide: WideVerdict | None = None
    """The verdict that takes the MANOVA's place where the variables are too many for it."""

    key = "analyze"
    needs = (*ManovaResult.needs, Crosstabs.of, Quantiles.of, Zeros.from_bins)
    exported = ("manova", "discriminant", "description", "wide")

    @property
    def schema(self) -> Schema:
        return self.description.schema

    @property
    def n(self) -> int:
        return self.description.n

    @property
    def verdict(self) -> FTest | WideVerdict | None:
        """The test that the groups share their means on all numeric variables, with its `p_value`."""
        return self.manova.verdict if self.manova else self.wide

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        notes = (note for part in (self.description, self.manova, self.discriminant) if part for note in part.notes)
        if self.manova:
            # The MANOVA has its own note on the parts of a whole, which leaves out the covariates.
            own = self.manova.notes
            notes = (x for x in notes if x.code not in ("looks_like_parts", "may_be_parts") or x in own)
        # The description uses the categorical columns that the other two set aside.
        return (
            *self._why_absent,
            *(self.wide.notes if self.wide else ()),
            *dict.fromkeys(note for note in notes if not is_set_aside_for(note, Reason.NOT_NUMERIC)),
        )

    @property
    def _fits(self) -> Fits:
        # The cells of a blocked MANOVA are not the groups that are described, and its terms have the verdicts.
        has_cells = self.manova and self.manova.schema.by != self.schema.by
        return Fits(None if has_cells else self.description, self.manova, only_markers=self.wide is not None)

    def required(self, part: T | None) -> T:
        """`manova` or `discriminant` itself; or, if it is None, an error that says why."""
        if part is None:
            raise DataError("part_is_absent", why=" ".join(self._why_absent))
        return part

    def scorers(self) -> list[Scorer]:
        return self.required(self.discriminant).scorers()

    def _contents(self) -> Record:
        parts = {name: getattr(self, name) for name in ("manova", "discriminant", "description")}
        results = {name: part.record() for name, part in parts.items() if part}
        return {"results": results, "notes": self._why_absent} | ({"wide": asdict(self.wide)} if self.wide else {})

    @classmethod
    def _from_contents(cls, record: Record, results: Mapping[str, Any]) -> tuple[Any, ...]:
        description = results["description"]
        # Format 1 named the active variables in the description alone.
        parts = (results.get(name) for name in ("manova", "discriminant"))
        return (
            *(part and replace(part, active=description.active) for part in parts),
            description,
            record.get("notes", ()),
            WideVerdict(**record["wide"]) if "wide" in record else None,
        )
