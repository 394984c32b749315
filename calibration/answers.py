"""What skipped answers cost a clustering, and which segments are called styles."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import partita as pt

WORDS = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
NO_ANSWERS = [None, "Refused", "Don't know"]
KINDS = ["numbers", "labelled scales", "nominal items", "mixed"]
ORDINARY = ["classes", "tight classes", "one trait", "a trait with reversed items", "a ceiling", "two traits"]
STYLES = ["midpoint", "straight_lining", "agreeing", "extremes"]
SKIPPED, MOST_LOST, MOST_ACCUSED, FEWEST_FOUND = 0.1, 0.05, 0.05, 0.9


def rated(latent):
    return np.clip(np.rint(latent), 1, 5)


def in_words(ratings):
    return np.array(WORDS, dtype=object)[ratings.astype(int) - 1]


def questionnaire(kind, random, n_rows=1000, n_items=15, k=4):
    """Answers, and each row's class. The classes overlap a little, so that every answer counts."""
    classes, columns = random.integers(k, size=n_rows), {}
    for j in range(n_items):
        own = KINDS[j % 3] if kind == "mixed" else kind
        if own == "nominal items":
            favourite = random.integers(4, size=k)[classes]
            chosen = np.where(random.random(n_rows) < 0.6, favourite, random.integers(4, size=n_rows))
            columns[f"q{j}"] = np.array(["bus", "car", "bike", "train"], dtype=object)[chosen]
        else:
            ratings = rated(random.uniform(1.3, 4.7, k)[classes] + 0.9 * random.standard_normal(n_rows))
            columns[f"q{j}"] = ratings if own == "numbers" else in_words(ratings)
    return pd.DataFrame(columns), classes


def with_skips(frame, random, share=SKIPPED):
    """Among words, a skipped answer is a blank, a refusal or a don't know."""
    skipped = frame.copy()
    for name, column in frame.items():
        no_answer = np.nan if column.dtype.kind == "f" else random.choice(np.array(NO_ANSWERS), len(frame))
        skipped[name] = np.where(random.random(len(frame)) < share, no_answer, column)
    return skipped


def with_a_list(random, n_rows=900, share=0.25):
    """Two classes, two numbers and a question of eight answers, which a random `share` of the rows skip."""
    classes, names = random.integers(2, size=n_rows), np.array([f"drink {x}" for x in "abcdefgh"])
    ticks = random.random((n_rows, 8)) < np.where(np.arange(8) % 2 == classes[:, None], 0.8, 0.25)
    frame = pd.DataFrame(3 * classes[:, None] + random.standard_normal((n_rows, 2)), columns=["x", "y"])
    cells = pd.Series([";".join(names[row]) or None for row in ticks])
    return frame.assign(drinks=cells.mask(random.random(n_rows) < share)), classes


def agreement(frame, classes, k=None):
    """A row without a cluster counts against it."""
    return adjusted_rand_score(classes, pt.cluster(frame, k).labels.fillna(0).to_numpy(dtype=int))


def ordinary_ratings(scene, random, n_rows=800, n_items=10):
    """Rows × items, from respondents who all mean what they say."""
    noise, traits = random.standard_normal((n_rows, n_items)), random.standard_normal((n_rows, 2))
    if scene in ("classes", "tight classes"):
        k = random.integers(2, 7)
        centres = random.integers(1, 6, (k, n_items))[random.integers(k, size=n_rows)]
        return rated(centres + noise * (0.8 if scene == "classes" else 0.4))
    if scene == "two traits":
        return rated(3 + traits[:, np.arange(n_items) % 2] + 0.6 * noise)
    signs = (-1) ** np.arange(n_items) if scene == "a trait with reversed items" else 1
    return rated((4.3 if scene == "a ceiling" else 3) + traits[:, :1] * signs + 0.6 * noise)


def with_style(style, random, n_rows=800, n_items=10, share=0.2):
    """Two camps on items that run opposite ways, and then the rows that have the style."""
    signs, shape = (-1) ** np.arange(n_items), (round(share * n_rows), n_items)
    camps = random.choice([-1.0, 1.0], (n_rows - shape[0], 1))
    ordinary = rated(3 + camps * signs + 0.6 * random.standard_normal((len(camps), n_items)))
    styled = {
        "midpoint": np.full(shape, 3),
        "straight_lining": np.full(shape, 5),
        "agreeing": random.choice([4, 5], shape),
        "extremes": random.choice([1, 5], shape, p=[0.2, 0.8]),
    }
    return np.vstack([ordinary, styled[style]]).astype(float)


def as_table(ratings, *, has_words):
    return pd.DataFrame(in_words(ratings) if has_words else ratings).add_prefix("q")


def styles_found(ratings, run, k=None):
    return set(pt.cluster(as_table(ratings, has_words=run % 2), k).response_styles["style"])


def _cell(figure, misses):
    return f"**{figure}**" if misses else figure


def report(runs, seed):
    def randoms(*line):
        return [(run, np.random.default_rng([seed, *line, run])) for run in range(runs)]

    print("\n## Skipped answers\n\n| Items | Adjusted Rand index | With 10 % skipped | Lost |\n|---|---|---|---|")
    for line, kind in enumerate(KINDS):
        tables = [(*questionnaire(kind, random), random) for _, random in randoms(0, line)]
        pairs = [
            [agreement(x, classes) for x in (frame, with_skips(frame, random))] for frame, classes, random in tables
        ]
        full, skipped = np.mean(pairs, axis=0)
        lost = _cell(f"{full - skipped:.3f}", full - skipped > MOST_LOST)
        print(f"| {kind} | {full:.3f} | {skipped:.3f} | {lost} |", flush=True)
    print("\n## Response styles\n\n| Respondents | Tables in which a segment is called a style, in % |\n|---|---|")
    for line, scene in enumerate(ORDINARY):
        found = [styles_found(ordinary_ratings(scene, x), run, [None, 3, 5][run % 3]) for run, x in randoms(1, line)]
        accused = np.mean(list(map(bool, found)))
        print(f"| Ordinary: {scene} | {_cell(f'{100 * accused:.0f}', accused > MOST_ACCUSED)} |", flush=True)
    for line, style in enumerate(STYLES):
        right = np.mean([styles_found(with_style(style, x), run, 3) == {style} for run, x in randoms(2, line)])
        print(f"| A fifth with the style `{style}` | {_cell(f'{100 * right:.0f}', right < FEWEST_FOUND)} |", flush=True)
