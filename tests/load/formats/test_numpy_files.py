"""What numpy.save and numpy.savez leave."""

from pathlib import Path

import numpy as np
import pytest

from reportgen import evaluate
from tests.load.support import agrees, network, read, refusal, said, says

Y, LOGITS, P = network()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Touching:
    """Leaves a file behind if it is ever unpickled."""

    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


@pytest.mark.parametrize("truth", [Y, Y[:, None], Y.astype(">i2"), Y.astype("S"), np.eye(3)[Y]])
@pytest.mark.parametrize(("name", "scores"), [("out", P.astype(">f4")), ("val_logits", np.asfortranarray(LOGITS))])
def test_two_arrays(truth, name, scores):
    np.save("answers.npy", truth)
    np.save(name, scores)
    assert agrees(evaluate(f"{name}.npy", truth_file="answers.npy"), Y, P)


def test_a_structured_array():
    np.save("p.npy", np.rec.fromarrays([[0, 1], [0.2, 0.7]], names="y_true,y_score"))
    assert read("p.npy").scores == [0.2, 0.7]


def test_a_trainer_s_archive():
    np.savez_compressed("p.npz", predictions=LOGITS, label_ids=Y, metrics=Touching(), names=["a", "b", "c"])
    found = evaluate("p.npz")
    assert agrees(found, Y, P) and "metrics, names" in said(found)
    assert not Path("unpickled").exists()


def test_an_array_that_needs_unpickling_is_refused():
    objects = np.array([Touching(), Touching()])
    np.save("p.npy", objects)
    np.savez("p.npz", y_true=objects, y_pred=[0, 1])
    assert says(refusal("p.npy"), "p.npy", "unpickling") and says(refusal("p.npz"), "'y_true'", "unpickling")
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("name", ["p.npy", "p.npz"])
@pytest.mark.parametrize("kept", [0, 20, 300])
def test_a_file_that_is_cut_short(name, kept):
    (np.save if name == "p.npy" else np.savez)(name, P)
    Path(name).write_bytes(Path(name).read_bytes()[:kept])
    assert says(refusal(name), name, "cut short" if kept else "empty")
