"""The Python API. The stages are imported when first used, so that `import reportgen` and --help stay quick."""

import html
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from reportgen.errors import InputError
from reportgen.options import resolve_options
from reportgen.options.keywords import Keywords

if TYPE_CHECKING:
    import pandas as pd

    from reportgen.render.report import Report


class Evaluation:
    """What evaluate() found. It shows itself in a notebook."""

    def __init__(self, report: "Report", inputs: list[Path]) -> None:
        self._report, self._inputs = report, inputs

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report. The ending picks the format: .pdf, .html, .json or .md."""
        from reportgen.render.files import check_outputs, write_whole

        target = Path(path).expanduser()
        check_outputs([target], self._inputs)
        write_whole({target: self._report.as_bytes(target.suffix)})
        while self._report.warnings:
            warnings.warn(self._report.warnings.pop(), stacklevel=2)

    def to_dict(self) -> dict[str, Any]:
        """The same data as the JSON report."""
        return self._report.document()

    def to_frame(self) -> "pd.DataFrame":
        """One row for each figure: model, slice, class, metric, value, low and high."""
        import pandas as pd

        rows = [
            (model["name"], group, label, key, figure["value"], figure["low"], figure["high"])
            for model in self.to_dict()["models"]
            for group, label, metrics in (
                (None, None, model["metrics"]),
                *((None, one["class"], one["metrics"]) for one in model["per_class"]),
                *((one["name"], None, one["metrics"]) for one in model["slices"] + model["periods"]),
            )
            for key, figure in metrics.items()
        ]
        frame = pd.DataFrame(rows, columns=["model", "slice", "class", "metric", "value", "low", "high"])
        return frame.astype(dict.fromkeys(("value", "low", "high"), float))

    def __repr__(self) -> str:
        return self._report.summary()

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        page = html.escape(self._report.as_bytes(".html").decode())
        return f'<iframe title="Model evaluation" srcdoc="{page}" style="width:100%;height:900px;border:0"></iframe>'


def evaluate(data: Any, **options: Unpack[Keywords]) -> Evaluation:
    """Evaluate a classifier's predictions.

    `data` is a path, a pandas or polars frame, an Arrow stream, a dict of arrays or a Spark frame.
    The keywords are the options of `reportgen build`, with underscores, and `classes` for --class.
    Raises InputError if the data or the options cannot be used.
    """
    from reportgen.pipeline import run
    from reportgen.render.files import inputs_of
    from reportgen.render.house_style import read_house_style
    from reportgen.render.report import Report

    if "output" in options:
        raise InputError("evaluate() writes nothing. Call save(path) on its result.")
    resolved = resolve_options(options)
    style = read_house_style(resolved)
    return Evaluation(Report(run(data, resolved), style), inputs_of(data, resolved))
