"""Work that runs beside the main thread, and never keeps a failed run from ending."""

import os
import pickle
from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Value = TypeVar("Value")
may_fork = False
"""Set by the command. A library must not fork the program that calls it."""


def in_background(work: Callable[[], Value]) -> Future[Value]:
    future: Future[Value] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def in_second_process(work: Callable[[], Value]) -> Callable[[], Value]:
    """For Python arithmetic, which a thread cannot speed up. Gives a function that waits for the value.

    The child has none of our other threads, so `work` must not read input, print, or share a lock with them.
    """
    if not may_fork:
        return work
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)

    def collect() -> Value:
        try:
            with os.fdopen(reading, "rb") as pipe:
                value: Value = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):  # Whatever stopped the child will show itself here.
            value = work()
        os.waitpid(child, 0)
        return value

    return collect
