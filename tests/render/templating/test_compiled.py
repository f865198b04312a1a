"""The cache of compiled templates."""

import jinja2

from reportgen.render.templating.compiled import template_cache


def rendered(text):
    loader = jinja2.DictLoader({"page": text})
    return jinja2.Environment(loader=loader, bytecode_cache=template_cache()).get_template("page").render()


def test_a_changed_template_or_a_damaged_entry_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert (rendered("{{ 1 + 1 }}"), rendered("{{ 1 + 2 }}")) == ("2", "3")
    (entry,) = (tmp_path / "reportgen").iterdir()
    for size in (40, 16, 0):
        entry.write_bytes(entry.read_bytes()[:size])
        assert rendered("{{ 1 + 2 }}") == "3"


def test_a_folder_that_cannot_be_made_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert rendered("{{ 1 + 1 }}") == "2"
