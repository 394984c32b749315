"""Every public function and method, and a small call of each that works."""

import inspect
from functools import cache

import partita as pt
from tests.helpers import TABLE, mixed

FUNCTIONS = {name: getattr(pt, name) for name in pt.__all__ if inspect.isfunction(getattr(pt, name))}
METHODS = {
    method.__qualname__: method
    for kind in (getattr(pt, name) for name in pt.__all__)
    if inspect.isclass(kind)
    for name, method in inspect.getmembers(kind, inspect.isroutine)
    if not name.startswith("_") and hasattr(method, "__wrapped__")
}
PUBLIC = FUNCTIONS | METHODS
FRAME = mixed(0, 30)


@cache
def results():
    manova, rule, mapped = pt.manova(FRAME, "g"), pt.discriminant(FRAME, "g"), pt.ca(TABLE)
    return {
        "Summary": pt.summarize(FRAME, "g"),
        **dict.fromkeys(["Result", "Model", "Correspondence"], mapped),
        **dict.fromkeys(["ManovaResult", "Repeatable"], manova),
        "RepeatedResult": (repeated := pt.manova(FRAME, "g", repeated={"time": ["x", "y", "z"]})),
        "RepeatedTerm": repeated.term("time:g"),
        "TermResult": manova.term("g"),
        "DiscriminantResult": rule,
        "Tabulation": pt.tabulate(FRAME, "g"),
        "Factors": pt.famd(FRAME),
        "ClusterResult": pt.cluster(FRAME, 2),
    }


def working_call(name):
    """The function or bound method, and the arguments that it cannot do without. Files go in the current folder."""
    owner, _, own = name.rpartition(".")
    function = getattr(results()[owner] if owner else pt, own)
    needed = {
        "data": TABLE if own == "ca" else FRAME,
        "rows": TABLE if owner == "Correspondence" else FRAME,
        "column": "x",
        "term": "g",
        "names": {1: "Thrifty"},
        "contrast": "x" if owner == "RepeatedResult" else "group 0",
        "model": results()["DiscriminantResult"],
        "summaries": [results()["Summary"]],
        "output": "scored.csv",
        "path": {"read": "rows.csv", "load": "summary.partita"}.get(own, "written.xlsx"),
    }
    FRAME.to_csv("rows.csv", index=False)
    results()["Summary"].save("summary.partita")
    parameters = inspect.signature(function).parameters
    arguments = {key: needed[key] for key, one in parameters.items() if one.default is one.empty}
    quick = {"by": "g", "k": 2, "resamples": 20, "permutations": 9}
    return function, arguments | {key: value for key, value in quick.items() if key in parameters}
