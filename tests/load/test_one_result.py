"""One table gives one result in every format, separator, label type, column order and row order."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from tests.helpers import multiclass, result_of, values

ROWS = 90
LABEL_TYPES = [
    lambda labels: labels,
    lambda labels: labels.astype("int8"),
    lambda labels: labels.astype(float),
    lambda labels: labels.astype(str),
    lambda labels: labels.astype(str).astype("category"),
    lambda labels: labels.astype(float).astype(str),
]


def in_parts(frame, path):
    pq.write_to_dataset(pa.Table.from_pandas(frame), path, partition_cols=["city"])


WRITERS = {
    "commas.csv": lambda frame, path: frame.to_csv(path, index=False),
    "semicolons.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "tabs.tsv": lambda frame, path: frame.to_csv(path, sep="\t", na_rep="NULL", lineterminator="\r\n"),
    "pipes.csv.gz": lambda frame, path: frame.to_csv(path, sep="|", quoting=1),
    "p.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=17),
    "folder": in_parts,
    "p.feather": lambda frame, path: frame.to_feather(path, chunksize=31),
    "p.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
    "p.json": lambda frame, path: frame.to_json(path, orient="records", date_format="iso"),
    "p.xlsx": lambda frame, path: frame.to_excel(path, index=False),
}
HOLDERS = [lambda frame: frame, pl.from_pandas, lambda frame: {name: frame[name].to_numpy() for name in frame}]


def random_table(random, classes):
    data = multiclass(ROWS, classes, 1.0, seed=random.integers(1000))
    scores = data["y_score"].round(3)
    frame = pd.DataFrame({f"p_{label}": scores[:, label] for label in range(classes)})
    frame.loc[random.choice(ROWS, 3, replace=False), "p_1"] = np.nan
    return frame.assign(
        y_true=data["y_true"],
        y_pred=scores.argmax(axis=1),
        w=random.integers(1, 20, ROWS) / 4,
        city=random.choice(["São Paulo", "Paris, TX"], ROWS),
        day=pd.Timestamp("2024-03-04") + pd.to_timedelta(random.integers(2 * 86400, size=ROWS), "s"),
    )


def disguised(frame, random, classes):
    frame = frame.iloc[random.permutation(ROWS), random.permutation(frame.shape[1])].reset_index(drop=True)
    as_booleans = [lambda labels: labels.astype(bool)] if classes == 2 else []
    # The truth's spelling names the classes, so only the prediction may be True and False.
    return frame.assign(
        y_true=random.choice(LABEL_TYPES)(frame["y_true"]),
        y_pred=random.choice(LABEL_TYPES + as_booleans)(frame["y_pred"]),
    )


def outcome(result):
    model = result["models"][0]
    groups = [model, *model["slices"], *model["periods"]]
    exact = result["classes"], result["rows"], [(group["name"], group["confusion"]) for group in groups]
    figures = {
        (group["name"], key, end): figure[end]
        for group in groups
        for key, figure in group["metrics"].items()
        for end in ("value", "low", "high")
    }
    return exact, figures


@pytest.mark.parametrize(("seed", "classes"), [(0, 2), (1, 3), (2, 2)])
def test_one_table_gives_one_result(tmp_path, seed, classes):
    random = np.random.default_rng(seed)
    frame = random_table(random, classes)
    options = {"weight": "w", "slice": "city", "time": "day"}
    reference = result_of(frame, **options)
    used = frame.dropna()
    matrix = confusion_matrix(used.y_true, used.y_pred, sample_weight=used.w)
    assert reference["models"][0]["confusion"] == matrix.tolist()
    if classes == 2:
        assert values(reference)["roc_auc"] == pytest.approx(roc_auc_score(used.y_true, used.p_1, sample_weight=used.w))

    for name, write in WRITERS.items():
        write(disguised(frame, random, classes), tmp_path / name)
    exact, figures = outcome(reference)
    for data in [
        *(tmp_path / name for name in WRITERS),
        *(hold(disguised(frame, random, classes)) for hold in HOLDERS),
    ]:
        found_exact, found_figures = outcome(result_of(data, **options))
        assert found_exact == exact, data
        assert found_figures == pytest.approx(figures, abs=1e-9), data
