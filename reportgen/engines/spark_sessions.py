"""Which Spark session to use, and whether it is ours to stop."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.options.addresses import without_secrets

_TURN = Lock()
_users: dict[Any, int] = {}
"""For a session that was started here, how many inputs are open on it, in any thread."""


@contextmanager
def spark_session() -> Iterator[Any]:
    with _TURN:
        session = _running() or _start()
        if ours := session in _users:
            _users[session] += 1
    try:
        yield session
    finally:
        if ours:
            with _TURN:
                _users[session] -= 1
                if not _users[session]:
                    del _users[session]
                    session.stop()


def _running() -> Any:
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import SparkSession

    try:
        return SparkSession.active()  # getActiveSession() knows only this thread's.
    except PySparkRuntimeError:
        return None


def _start() -> Any:
    import pyspark
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    # Stopping a session stops its context, which the caller may have made. A Connect client has no such class.
    if getattr(getattr(pyspark, "SparkContext", None), "_active_spark_context", None):
        return SparkSession.builder.getOrCreate()
    try:
        session = SparkSession.builder.appName("reportgen").getOrCreate()
    except PySparkException as error:
        cause = str(error).strip().splitlines()[0][:300]
        needs = 'pip install "pyspark[connect]"' if "SPARK_REMOTE" in os.environ else "Java 17 or later"
        raise ReportgenError(f"Spark did not start ({without_secrets(cause)}). It needs {needs}.") from None
    _users[session] = 0
    context = getattr(session, "sparkContext", None)
    if context and context.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        context.pythonExec = sys.executable  # Not the python3 on the PATH, which may lack reportgen.
    return session
