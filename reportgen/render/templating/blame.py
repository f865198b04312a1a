"""With a team's own templates in play, a template error is theirs to mend, and no bug."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jinja2
from jinja2.environment import TemplateModule

from reportgen.errors import InputError, ReportgenError, quote


@contextmanager
def blaming(own: Path | None) -> Iterator[None]:
    try:
        yield
    except (ReportgenError, MemoryError):
        raise
    except Exception as error:
        if own is None or (mistake := _mistake(error, own)) is None:
            raise
        raise InputError(f"--template-dir {own.name}: {mistake}") from None


def _mistake(error: Exception, own: Path) -> str | None:
    if isinstance(error, jinja2.TemplateSyntaxError):
        return f"{error.name}, line {error.lineno}: {error.message}"
    cause = str(error) if isinstance(error, jinja2.UndefinedError) else f"{type(error).__name__}: {error}"
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        if (file := Path(frame.f_code.co_filename)).is_relative_to(own):
            # Jinja corrects the line numbers after render(), but not after a macro that Python calls.
            template = frame.f_globals.get("__jinja_template__")
            line = template.get_corresponding_lineno(line) if template else line
            return f"{file.relative_to(own).as_posix()}, line {line}: {cause}"
    if isinstance(error, AttributeError) and isinstance(error.obj, TemplateModule):
        return f"no template has the macro {quote(error.name)}. Copy the files in words/ from this version again."
    return cause if isinstance(error, jinja2.TemplateError) else None
