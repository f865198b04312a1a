import re

import pytest

from tests.helpers import ROOT

STAGES = ["load", "tally", "metrics", "analyses", "guidance", "plots", "render"]


@pytest.mark.parametrize("stage", STAGES[:-1])
def test_a_stage_imports_only_those_before_it(stage):
    source = "".join(path.read_text() for path in (ROOT / "reportgen" / stage).rglob("*.py"))
    imported = set(re.findall(r"(?:from|import) reportgen\.(\w+)", source))
    assert imported
    assert not imported & {*STAGES[STAGES.index(stage) + 1 :], "pipeline", "cli", "api"}
