"""Where charts are drawn: here, or in the one second process, which loads matplotlib while this one counts."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from reportgen.background import in_background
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
    """A fresh interpreter, alike on every system. multiprocessing would run the caller's script again."""
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )

    def order(charts: dict[str, Chart]) -> Callable[[], Images]:
        reply = in_background(partial(child.communicate, pickle.dumps(charts)))

        def collect() -> Images:
            images, _ = reply.result()
            # Whatever stopped the child will show itself here.
            return draw_here(charts)() if child.returncode else dict(pickle.loads(images))

        return collect

    try:
        yield order
    finally:
        child.kill()
        child.wait()


if __name__ == "__main__":
    from reportgen.plots.drawing import draw

    pickle.dump({name: draw(chart) for name, chart in pickle.load(sys.stdin.buffer).items()}, sys.stdout.buffer)
