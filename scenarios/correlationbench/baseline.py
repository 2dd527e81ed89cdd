"""Times tuned SciPy and numpy methods on a window that correlationbench has written to a folder.

It prints the CPU seconds for each pair, and the values of the pairs that job.json asks about.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse  # type: ignore[import-untyped]
from numpy.typing import NDArray

Array = NDArray[Any]

# Each of these keeps its working set in the second-level cache.
TABLE_SERIES = 64
SQUARE = 256
PARTNERS = 32
# The information measures are timed on the pairs of this many series with all others.
SUBJECTS = 24
REPEATS = 3


def hayashi_yoshida(times: Array, returns: Array, span: int) -> Array:
    """Fills the upper triangle. Each series is a row of times, with the returns that end at them.

    With Q(b, t) the sum of b's returns up to t, D[a, b] is the sum of a's returns, each times Q(b, its start).
    The value is then sum(a) * sum(b) - D[a, b] - D[b, a], and D is a sparse matrix times a dense table.
    """
    count, ticks = times.shape
    starts = times[:, :-1].astype(np.intp).ravel()
    row_starts = np.arange(count + 1, dtype=np.int32) * (ticks - 1)
    weights = returns[:, 1:].ravel()
    blocks = np.empty((-(-count // TABLE_SERIES), count, TABLE_SERIES), np.float32)
    for block, first in enumerate(range(0, count, TABLE_SERIES)):
        own = times[first : first + TABLE_SERIES]
        ticked = np.zeros(span, np.int32)
        ticked[own] = 1
        row_at = np.cumsum(ticked, dtype=np.int32)
        table = np.zeros((row_at[-1] + 1, TABLE_SERIES), np.float32)
        table[row_at[own], np.arange(len(own))[:, None]] = returns[first : first + TABLE_SERIES]
        np.cumsum(table, axis=0, out=table)
        sparse = scipy.sparse.csr_array((weights, row_at[starts], row_starts), shape=(count, len(table)))
        blocks[block] = sparse @ table

    def part(rows: int, columns: int) -> Array:
        chosen = blocks[columns // TABLE_SERIES : (columns + SQUARE) // TABLE_SERIES, rows : rows + SQUARE]
        return np.concatenate(chosen, axis=1)[:, : count - columns]

    sums = returns.sum(axis=1)
    values = np.empty((count, count), np.float32)
    for a in range(0, count, SQUARE):
        for b in range(a, count, SQUARE):
            square = np.outer(sums[a : a + SQUARE], sums[b : b + SQUARE])
            square -= part(a, b)
            square -= part(b, a).T
            np.clip(square, -1, 1, out=values[a : a + SQUARE, b : b + SQUARE])
    return values


def cell_sums(states: Array, terms: Array) -> Array:
    """Gives, for each row, the sum of c * log2(c) over the counts of its states. It sorts the rows in place."""
    states.sort(axis=1)
    rows, length = states.shape
    # Only runs of two or more add anything, so only their edges are looked for.
    repeats = np.zeros(rows * length + 1, np.bool_)
    np.equal(states[:, 1:], states[:, :-1], out=repeats[:-1].reshape(rows, length)[:, 1:])
    edges = np.flatnonzero(repeats[1:] != repeats[:-1])
    firsts, lasts = edges[::2], edges[1::2]
    return np.bincount(firsts // length, terms[lasts - firsts + 1], rows)


def count_terms(most: int) -> Array:
    counts = np.arange(most + 1)
    terms: Array = counts * np.log2(np.maximum(counts, 1))
    return terms


def joint_sums(subject: Array, partners: Array, terms: Array) -> Array:
    return np.concatenate([cell_sums(subject + partners[at : at + PARTNERS], terms) for at in range(0, len(partners), PARTNERS)])


def mutual_information(levels: Array, bins: int) -> Array:
    """Gives a row for each subject."""
    n = levels.shape[1]
    terms = count_terms(n)
    own = cell_sums(levels.copy(), terms)
    rows = [joint_sums(levels[a] * bins, levels, terms) - own - own[a] for a in range(min(SUBJECTS, len(levels)))]
    values: Array = np.log2(n) + np.array(rows) / n
    return values


def transfer_entropy(levels: Array, bins: int) -> Array:
    """Gives a row for each subject, with what flows into it."""
    n = levels.shape[1] - 1
    terms, leaders, rows = count_terms(n), levels[:, :-1].copy(), []
    for series in levels[:SUBJECTS]:
        now, both = series[:-1], series[:-1] * bins + series[1:]
        own = cell_sums(np.array([now, both]), terms)
        rows.append(joint_sums(both * bins, leaders, terms) - joint_sums(now * bins, leaders, terms) + own[0] - own[1])
    values: Array = np.array(rows) / n
    return values


def timed(method: Callable[[], Array]) -> tuple[float, Array]:
    """Gives the least CPU time of several runs, and the result."""
    least = float("inf")
    for _ in range(REPEATS):
        values = np.empty(0)  # frees the last result
        began = time.process_time()
        values = method()
        least = min(least, time.process_time() - began)
    return least, values


def main() -> None:
    folder = Path(sys.argv[1])
    job = json.loads((folder / "job.json").read_text())
    count, asked = job["series"], job["pairs"]

    def read(name: str, kind: str) -> Array:
        return np.fromfile(folder / name, kind).reshape(count, -1)

    if job["measure"] == "hayashi-yoshida":
        times, returns = read("times", "<u4").astype(np.intp), read("values", "<f8").astype(np.float32)
        seconds, values = timed(lambda: hayashi_yoshida(times, returns, job["span"]))
        pairs = count * (count - 1) // 2
    else:
        levels = read("levels", "<u2").astype(np.int32)
        method = mutual_information if job["measure"] == "mutual-information" else transfer_entropy
        seconds, values = timed(lambda: method(levels, job["bins"]))
        pairs = values.size
        if method is transfer_entropy:
            values = values.T
    found = [float(values[a, b]) if a < values.shape[0] and b < values.shape[1] else None for a, b in asked]
    versions = f"numpy {np.__version__}, SciPy {scipy.__version__}"
    json.dump({"secondsPerPair": seconds / pairs, "values": found, "versions": versions}, sys.stdout)


if __name__ == "__main__":
    main()
