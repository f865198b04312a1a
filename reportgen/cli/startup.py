"""What the command does to start quickly. None of it is for a process that we do not own, so evaluate() skips it."""

import gc
import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reportgen import background
from reportgen.options.table import Options

if TYPE_CHECKING:
    from reportgen.plots.painter import Draw

_owned = False


def tune_process() -> None:
    global _owned
    _owned = True
    background.may_fork = sys.platform == "linux"
    # Imports and page layout make millions of objects that live to the end, so collecting them is wasted time.
    gc.set_threshold(500_000, 50, 100)
    # Nothing here needs BLAS, and its idle threads spin on the core that draws the charts.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def head_start(endings: Collection[str], options: Options) -> Iterator["Draw | None"]:
    """Start a second process that loads matplotlib while this one counts. Gives its way to draw, if there is one."""
    from reportgen.plots.painter import painter_process

    if background.may_fork and options.engine == "local" and {".html", ".htm", ".pdf"} & set(endings):
        with painter_process() as draw:
            _keep_pandas_out()
            yield draw
    else:
        if _owned and options.engine == "local":
            _keep_pandas_out()
        yield None


def _keep_pandas_out() -> None:
    """pyarrow imports pandas, which takes 0.4 s, just to learn that an argument is no Series. It looks only once."""
    if "pandas" not in sys.modules:
        import pyarrow as pa

        sys.meta_path.insert(0, finder := _NoPandas())
        try:
            pa.array([0]).to_numpy()
        finally:
            sys.meta_path.remove(finder)


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)
