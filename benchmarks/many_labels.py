"""The time and the peak memory of a report on many sparse labels.

python -m benchmarks.many_labels [--rows N] [--labels N] [--only FORM]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import expit

FORMS = ("lists", "joined", "scores")


def write(path: Path, form: str, rows: int, labels: int) -> None:
    """About three labels to a row, in a long tail."""
    random, names = np.random.default_rng(0), np.array([f"tag{label}" for label in range(labels)])
    shares = 1 / np.arange(5, labels + 5)
    truth = random.random((rows, labels), np.float32) < 3 * shares / shares.sum()
    scores = expit(2 * (random.standard_normal((rows, labels), np.float32) + 3.8 * truth.astype(np.float32) - 3))
    sets = {"labels": truth} if form == "scores" else {"labels": truth, "predictions": scores >= 0.5}
    cell = "|".join if form == "joined" else list
    columns = {name: [cell(names[row]) for row in marks] for name, marks in sets.items()}
    columns |= {f"prob_{name}": scores[:, at] for at, name in enumerate(names) if form == "scores"}
    pq.write_table(pa.table(columns | {"site": random.choice(list("abcde"), rows)}), path, row_group_size=10_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--labels", type=int, default=500)
    parser.add_argument("--only", choices=FORMS)
    arguments = parser.parse_args()
    print("| Input | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|")
    for form in [arguments.only] if arguments.only else FORMS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tags.parquet")
            with ProcessPoolExecutor(1) as pool:  # A child's peak starts at its parent's size.
                pool.submit(write, path, form, arguments.rows, arguments.labels).result()
            command = [sys.executable, "-m", "reportgen", "build", path, "--task", "multilabel", "-q"]
            start, child = time.perf_counter(), subprocess.Popen([*command, "-o", path.with_suffix(".html")])
            _, status, used = os.wait4(child.pid, 0)
            if status:
                sys.exit(f"The report on {form} failed.")
            seconds = time.perf_counter() - start, used.ru_utime + used.ru_stime
            print(f"| {form} | {seconds[0]:.1f} | {seconds[1]:.1f} | {used.ru_maxrss / 1024:.0f} |", flush=True)
