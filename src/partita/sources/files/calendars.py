"""The dates of SPSS, Stata and SAS: numbers that only their display format tells from any others."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from partita.numerics import Array

DAY = 86_400
EPOCHS = {"spss": -141_428, "stata": -3653, "sas": -3653}
"""The day that each program counts from, in days since 1970."""
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896

_FORMATS = {
    "spss": {
        "date": r"[AEJS]?DATE|QYR|MOYR|WKYR",
        "moment": r"DATETIME|YMDHMS",
        "clock": r"TIME",
        "duration": r"[DM]TIME",
    },
    "sas": {
        "date": r"DATE|DAY|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|MONNAME|MONTH|QTRR?|YEAR|DOWNAME"
        r"|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]|JULIAN|JULDAY|(B|E|IS)8601DA|NLDATE[A-Z]*|MINGUO|NENGO"
        r"|EURDF(DD|DE|DN|DWN|MN|MY|WDX|WKX)",
        "moment": r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601D[NTXZ]|NLDATM[A-Z]*|EURDFDT",
        "clock": r"TIME|TIMEAMPM|TOD|HHMM|HOUR|(B|E|IS)8601(T[MXZ]|LZ)|NLTIM(E|AP)",
        "duration": r"MMSS",
    },
    "stata": {
        "clock": r"%-?t[cC][Hh][HhMSs:.!_]*([aA]\.?[mM]\.?)?",
        "moment": r"%-?t[cC].*",
        "date": r"%-?t?d.*",
        "week": r"%-?tw.*",
        "month": r"%-?tm.*",
        "quarter": r"%-?tq.*",
        "half": r"%-?th.*",
        "year": r"%-?ty.*",
    },
}
_MONTHS = {"month": 1, "quarter": 3, "half": 6, "year": 12}


def time_unit(program: str, display: str | None) -> str | None:
    """What a format says that its numbers count; None if they are plain numbers."""
    text = (display or "") if program == "stata" else (display or "").upper()
    return next((unit for unit, name in _FORMATS[program].items() if re.fullmatch(rf"({name})[\d.]*", text)), None)


def as_times(values: Array, program: str, unit: str) -> Any:
    """An Arrow array of dates, moments, times of day or durations. What no calendar can show is missing."""
    is_gap = ~(np.abs(values) < 1e15)
    values = np.where(is_gap, 0, values)
    seconds = values / 1000 if program == "stata" else values
    if unit == "clock" and ((seconds >= 0) & (seconds < DAY)).all():
        return _microseconds(seconds, is_gap).cast(pa.time64("us"))
    if unit == "duration" or (unit == "clock" and program != "stata"):
        return _microseconds(seconds, is_gap).cast(pa.duration("us"))
    has_time = unit in ("moment", "clock")
    days = seconds / DAY + EPOCHS[program] if has_time else _days(values, program, unit)
    is_gap |= (days < _FIRST_DAY) | (days > _LAST_DAY)
    if has_time:
        return _microseconds(seconds + EPOCHS[program] * DAY, is_gap).cast(pa.timestamp("us"))
    return pa.array(days.astype(np.int32), mask=is_gap).cast(pa.date32())


def _microseconds(seconds: Array, is_gap: Array) -> Any:
    # A float as large as a date in seconds is exact to 10 microseconds, and no further.
    return pa.array(np.rint(np.where(is_gap, 0, seconds) * 1e5).astype(np.int64) * 10, mask=is_gap)


def _days(values: Array, program: str, unit: str) -> Array:
    """Since 1970. A longer period is its first day."""
    counts = np.floor(values / DAY if program == "spss" else values).clip(-1e8, 1e8).astype(np.int64)
    if unit == "date":
        return counts + EPOCHS[program]
    # Stata's years have 52 weeks, and its periods count from 1960, but for the years themselves.
    months, weeks = (counts // 52 * 12, counts % 52) if unit == "week" else (counts * _MONTHS[unit], 0)
    months = months - 12 * (1970 if unit == "year" else 10)
    return np.asarray(months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) + 7 * weeks)
