"""What a report says, and in which order, whether it becomes a page or a Word document."""

from pathlib import Path

from partita.methods.analysis import Analysis
from partita.methods.clustering.clustering import ClusterResult
from partita.methods.description.description import Description
from partita.methods.discriminant.cross_validation import CrossValidation
from partita.methods.discriminant.discriminant import DiscriminantResult
from partita.methods.distances.permanova import PermanovaResult
from partita.methods.means.manova import ManovaResult
from partita.methods.repeated.repeated import RepeatedResult
from partita.methods.repeated.term import RepeatedContrast, RepeatedTerm
from partita.methods.result import Result
from partita.methods.robustness.robustness import Repeatable
from partita.present import scales, survival
from partita.present.document import Report
from partita.present.factor_sections import CLUSTERS
from partita.present.formats import plain
from partita.present.openings import opening
from partita.present.results import results_of
from partita.present.sections import all_notes, sections
from partita.present.wording import Wording
from partita.vocabulary.phrases import joined


def report_of(result: Result, title: str | None = None, *, full: bool = True) -> Report:
    found, schema = sections(result, full), result.schema
    names = [Path(file).name for file in schema.files]
    is_comparison = (
        isinstance(result, Analysis | Description | DiscriminantResult | ManovaResult | PermanovaResult)
        and not schema.is_long_table
        and "row" not in schema.unnamed
    )
    own_title = f"How the groups of ‘{Wording(schema).by(80)}’ differ" if is_comparison else found[0].title
    if isinstance(result, ManovaResult) and result.has_terms:
        own_title = f"The effects of {Wording(schema).quoted(schema.by, 5)}"
    own_title = CLUSTERS if isinstance(result, ClusterResult) else own_title
    size = f"{result.n:,.0f} {'rows' if is_comparison else 'observations'}"
    size = f"{result.n:,.0f} subjects" if isinstance(result, RepeatedResult | RepeatedTerm | RepeatedContrast) else size
    asked_for = (extra for extra in result.extras if isinstance(extra, CrossValidation))
    told = opening(result)
    if isinstance(result, Repeatable):
        place = 1 if isinstance(result, RepeatedResult) else -1
        checked = (x for x in found if x.title == survival.TITLE and x.findings)
        told.paragraphs[place:place] = [f"{x.title} {x.findings[0]}" for x in checked]
    told = told.followed_by(*(text for extra in asked_for for text in opening(extra).paragraphs))
    return Report(
        own_title if title is None else plain(title),
        f"{size} from {joined(map(plain, names), 2)}" if names else size,
        told.paragraphs,
        list(told.points),
        found,
        all_notes(result, with_captions=True),
        [
            *scales.methods(schema, has_means=not isinstance(result, PermanovaResult)),
            *dict.fromkeys(section.methods for section in found if section.methods),
        ],
        [*results_of(result), *(section.results for section in found if section.results)] if full else [],
    )
