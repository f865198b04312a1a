"""Options from reportgen.toml, or from [tool.reportgen] in pyproject.toml."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.options.addresses import is_address
from reportgen.options.checking import checked
from reportgen.options.table import SPECS, Options

CONFIG_NAME, PROJECT_NAME = "reportgen.toml", "pyproject.toml"


def resolve_options(given: Mapping[str, Any], search: Path | None = None) -> Options:
    """What was given, laid over the configuration that it names or that the folder `search` holds."""
    stated = checked(given)
    path = stated.get("config") or (_find_config(search) if search else None)
    configured = _read_config(path, named="config" in stated) if path else {}
    rules = tuple(dict.fromkeys(configured.get("require", ()) + stated.get("require", ())))
    return Options(**{**configured, **stated, "require": rules, "config": path if configured else None})


def _find_config(folder: Path) -> Path | None:
    return next((path for name in (CONFIG_NAME, PROJECT_NAME) if (path := folder / name).is_file()), None)


def _own_table(document: dict[str, Any], path: Path, named: bool) -> dict[str, Any]:
    if path.name != PROJECT_NAME and document.keys() != {"tool"}:
        return document
    tools = document.get("tool")
    table = tools.get("reportgen") if isinstance(tools, dict) else None
    if isinstance(table, dict):
        return table
    if named or table is not None or path.name != PROJECT_NAME:
        raise InputError("There is no [tool.reportgen] table.")
    return {}


def _read_config(path: Path, named: bool) -> dict[str, Any]:
    try:
        document = _own_table(tomllib.loads(path.read_text(encoding="utf-8-sig")), path, named)
        if "config" in document:
            raise InputError("One configuration cannot name another: remove 'config'.")
        configured = checked(document)
        Options(**configured)  # Checks the ranges, so that the error names this file.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{path}: {error}") from None

    def beside(value: Path | str) -> Path | str:
        return value if str(value) == "-" or is_address(value) else path.parent / value

    for name, value in configured.items():
        if name in SPECS and SPECS[name].kind is Path:
            configured[name] = tuple(map(beside, value)) if SPECS[name].many else beside(value)
    return configured


def toml_value(value: Any) -> str:
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    # JSON's scalars are TOML's too, but for the one character that only TOML must escape.
    plain = value.as_posix() if isinstance(value, Path) else value
    return json.dumps(plain, ensure_ascii=False).replace("\x7f", "\\u007f")
