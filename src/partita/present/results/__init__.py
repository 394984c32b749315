"""The Results paragraphs of a paper. Each file registers those of its methods."""

from partita.methods.result import Result
from partita.present.results import axes, discriminant, distances, means, repeated, terms, variables  # noqa: F401
from partita.present.results.quoting import paragraphs


def results_of(result: Result) -> list[str]:
    return [paragraph for part in (result, *result.extras) for paragraph in paragraphs(part) if paragraph]
