"""The simulated tables. Without a shift, all groups have the same means and the same shares."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

VARIABLES = list("vwxyz")
SPREAD = 2.5


@dataclass(frozen=True)
class Scene:
    law: str = "normal"
    spreads: str = "equal"
    """With "wider" or "tighter", the last group is 2.5 times so."""
    sizes: tuple[int, ...] = (200, 60, 30)
    weights: str = ""
    design: str = ""
    gaps: str = ""
    width: int = len(VARIABLES)

    def __str__(self):
        count = {size: self.sizes.count(size) for size in self.sizes}
        sizes = ", ".join(f"{times} × {size}" if times > 1 else str(size) for size, times in count.items())
        width = f"{self.width} variables" if self.width != len(VARIABLES) else ""
        sampling = ", ".join(filter(None, [self.weights, self.design, self.gaps, width]))
        return " | ".join([self.law, self.spreads, sizes, sampling])

    @property
    def options(self):
        roles = {"weights": "weight"} if self.weights else {}
        roles |= {"strata": "stratum"} if "strata" in self.design else {}
        # Patients are left for partita to find.
        roles |= {"unit": "unit"} if self.design not in ("", "patients", "strata") else {}
        return roles


def table(scene, random, shift=0.0):
    """`shift` moves the last group's first two variables, and its share of a level, by so many standard errors."""
    groups, units, strata, correlation = _layout(scene, random)
    n, is_last = len(groups), groups == groups.max()

    def latent(width):
        shared = random.normal(size=(units.max() + 1, width))[units]
        return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * random.normal(size=(n, width))

    # Any two variables correlate at 0.3 before they are skewed.
    normal = np.sqrt(0.3) * latent(1) + np.sqrt(0.7) * latent(scene.width)
    spread = np.where(is_last, {"equal": 1, "wider": SPREAD, "tighter": 1 / SPREAD}[scene.spreads], 1)[:, None]
    values = _shaped(scene.law, normal, spread, random)
    weight = random.lognormal(0, 0.6, n)
    if scene.weights == "weights tied to values":
        values *= weight[:, None]
    if scene.design == "strata":
        values += 0.5 * (strata[:, None] % 3)
    se = np.sqrt((1 / is_last.sum() + 1 / (~is_last).sum()) * (1 + correlation * (n / (units.max() + 1) - 1)))
    values[is_last, :2] += shift * se

    chances = {
        "": 0,
        "30 % gaps": 0.3,
        "gaps by group": np.where(is_last, 0.5, 0.05)[:, None],
        "two columns 80 % empty": 0.8 * np.isin(np.arange(scene.width), [3, 4]),
    }
    values[random.random(values.shape) < chances[scene.gaps]] = np.nan
    names = [*VARIABLES, *(f"x{j}" for j in range(len(VARIABLES), scene.width))]
    frame = pd.DataFrame(values, columns=names).assign(group=groups)
    answers = latent(2) + 1.2 * shift * se * is_last[:, None] * [1, 0]
    frame["common"] = pd.Categorical(np.digitize(answers[:, 0], [-0.5, 0.5]))
    frame["rare"] = pd.Categorical(np.digitize(answers[:, 1], [0, 1.3, 1.9]))
    frame["patient_id"], frame["unit"], frame["stratum"], frame["weight"] = units, units, strata, weight
    roles = [*scene.options.values(), *(["patient_id"] if scene.design == "patients" else [])]
    return frame[[*names, "common", "rare", "group", *roles]]


def tied_table(scene, random, shift=0.0):
    """A number `u`, and its top tenth as a `band`. `shift` is the slope of every variable on it, in standard errors."""
    frame = table(replace(scene, spreads="equal"), random)
    normal = random.normal(size=len(frame))
    u = np.exp(normal) if scene.spreads == "as a lognormal u" else normal
    spreads = {"equal": 1, "as a lognormal u": u, "as exp(u/2)": np.exp(u / 2), "as the size of u": np.abs(u)}
    values = frame[VARIABLES].mul(spreads[scene.spreads], axis=0).add(shift * u / np.sqrt(len(u)), axis=0)
    return frame.assign(**values, u=u, band=np.where(normal > np.quantile(normal, 0.9), "top", "rest"))


def _layout(scene, random):
    """Each row's group, unit and stratum, and the correlation of two rows of a unit."""
    groups = np.repeat(np.arange(len(scene.sizes)), scene.sizes)
    rows = np.arange(len(groups))
    match scene.design:
        case "patients":
            return groups, rows // 5, rows * 0, 0.5
        case "repeated":
            return groups, np.concatenate([np.arange(size) for size in scene.sizes]), rows * 0, 0.5
        case "30 clusters" | "15 strata of 2 clusters":
            # Each cluster draws mostly from one group.
            is_home = random.random(len(rows)) < 0.7
            units = np.where(is_home, rows * 30 // len(rows), random.integers(30, size=len(rows)))
            return groups, units, units % 15, 0.1
    return groups, rows, random.integers(12, size=len(rows)), 0


def _shaped(law, normal, spread, random):
    """Of mean 0, and of a standard deviation near `spread`."""
    if law == "normal":
        return normal * spread
    if law == "lognormal":
        return (np.exp(normal) - np.exp(0.5)) / 2.16 * spread
    # Amounts that are mostly 0. A wider group buys less often, and more at a time.
    chance = np.minimum(0.15 / spread**2, 1)
    return ((random.random(normal.shape) < chance) * np.exp(normal) * 0.15 / chance - 0.15 * np.exp(0.5)) / 1.02
