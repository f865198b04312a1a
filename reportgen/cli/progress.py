"""A progress bar, on a terminal and for inputs that are worth one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from reportgen.options import Options

ROWS_WORTH_A_BAR = 5_000_000
SECONDS_WORTH_A_BAR = 2


@contextmanager
def progress_bar(options: Options) -> Iterator[Callable[[str, int, int | None], None] | None]:
    if options.quiet or not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    bar, began = Progress(console=Console(stderr=True), transient=True), time.monotonic()

    def advance(name: str, done: int, total: int | None) -> None:
        # Each scan gets its own task, and so its own estimate of the time left.
        if not bar.tasks or bar.tasks[0].fields["name"] != name or done <= bar.tasks[0].completed:
            for task in bar.task_ids:
                bar.remove_task(task)
            bar.add_task("", total=total, name=name)
        bar.update(bar.task_ids[0], description=f"{name}: {done:,} rows", completed=done)
        if (total or done) >= ROWS_WORTH_A_BAR or time.monotonic() - began >= SECONDS_WORTH_A_BAR:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
