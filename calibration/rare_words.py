"""Markers among 20,000 words. `python -m calibration.rare_words` prints the table of docs/wide-data.md."""

import numpy as np
from scipy import sparse

import partita as pt

N_TEXTS, RUNS, FIRST_SEED = 220, 200, 7_000
SIZES = {"11 × 20": [20] * 11, "20 and 200": [20, 200], "20, 5, 45 and 150": [20, 5, 45, 150]}


def texts(seed, width):
    """Words follow Zipf's law and come in bursts. The last is in 8 of the first 20 texts, and in no other."""
    random = np.random.default_rng(seed)
    rates = np.minimum(300 / np.arange(1, width + 1), 30) * random.lognormal(0, 0.4, (N_TEXTS, 1))
    counts = random.poisson(rates * random.exponential(size=rates.shape))
    counts[:, -1] = np.arange(N_TEXTS) < 8
    return sparse.csr_array(counts)


def main():
    tables = [texts(FIRST_SEED + i, 20_000) for i in range(20)]
    print("| Texts by each author | The word is a marker | Shuffled authors have no marker |\n|---|---|---|")
    for name, sizes in SIZES.items():
        authors, random = np.repeat(np.arange(len(sizes)), sizes), np.random.default_rng(FIRST_SEED)
        found = [len(pt.describe(x, authors).markers.query("group == 0 and variable == 'x19999'")) for x in tables]
        clean = [pt.describe(tables[i % 20], random.permutation(authors)).markers.empty for i in range(RUNS)]
        print(f"| {name} | {sum(found)} of {len(found)} | {sum(clean)} of {RUNS} |", flush=True)


if __name__ == "__main__":
    main()
