"""The statistical terms of a report, explained where they are first used."""

P_VALUE = (
    "A p-value is how often chance alone would give a difference as large as this one, so a small one means a clear "
    "difference, though not always a large one. The textbook's p assumes that the groups have the same spread. The "
    "findings rest on the verdict's p, which allows for unequal spreads, skew and weights."
)
P_ADJUSTED = (
    "A p-value is how often chance alone would give so large a difference. The findings rest on the adjusted one, "
    "which allows for unequal spreads and for the number of tests."
)
ETA2 = (
    "η² is the share of the variation that lies between the groups, from 0 (their means are the same) to 1 (the rows "
    "of a group are all alike). The words slightly, moderately and strongly stand for at least 0.01, 0.06 and 0.14."
)
V = "Cramér's V runs from 0 (every group has the same mix of answers) to 1 (the answer tells the group)."
DISCRIMINANT_AXIS = (
    "An axis is a weighted sum of the variables, chosen to set the groups as far apart as possible. Each further axis "
    "shows what the earlier ones do not."
)
CA_AXIS = (
    "The inertia measures how far the table is from one in which all rows have the same profile. An axis is one "
    "contrast between the rows, and the first shows as much of the inertia as a single contrast can."
)
FACTOR_AXIS = (
    "An axis is a score that sums up variables which go together. The first shows as much of the variation between "
    "the rows (their inertia) as one score can, and each further axis shows what the earlier ones do not."
)
PARTIAL_ETA2 = (
    "A term's partial η² runs from 0 to 1. It is the term's share of the variation that the other terms leave, and the "
    "words small, moderate and large stand for at least 0.01, 0.06 and 0.14."
)
