"""Where charts are drawn: in this process, or in one that has loaded matplotlib in the meantime."""

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from reportgen.plots.chart import Chart

Images = dict[str, bytes]
Draw = Callable[[dict[str, Chart]], Callable[[], Images]]
"""Takes charts, and gives a function that waits for their images."""


def draw_here(charts: dict[str, Chart]) -> Callable[[], Images]:
    def images() -> Images:
        from reportgen.plots.drawing import draw

        return {name: draw(chart) for name, chart in charts.items()}

    return images if charts else dict


@contextmanager
def painter_process() -> Iterator[Draw]:
    """Forks, so call it before any thread starts. The child ends when its pipe closes, even if we are killed."""
    (orders_in, orders_out), (images_in, images_out) = os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        try:
            os.close(orders_out)
            os.close(images_in)
            _serve(os.fdopen(orders_in, "rb"), os.fdopen(images_out, "wb"))
        finally:
            os._exit(0)
    os.close(orders_in)
    os.close(images_out)

    def order(charts: dict[str, Chart]) -> Callable[[], Images]:
        with suppress(BrokenPipeError), os.fdopen(orders_out, "wb", closefd=False) as orders:
            pickle.dump(charts, orders)

        def collect() -> Images:
            try:
                with os.fdopen(images_in, "rb", closefd=False) as images:
                    return dict(pickle.load(images))
            except (EOFError, pickle.UnpicklingError):  # Whatever stopped the child will show itself here.
                return draw_here(charts)()

        return collect

    try:
        yield order
    finally:
        os.close(orders_out)
        os.close(images_in)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def _serve(orders: BinaryIO, images: BinaryIO) -> None:
    from reportgen.plots.drawing import draw

    pickle.dump({name: draw(chart) for name, chart in pickle.load(orders).items()}, images)
    images.flush()
