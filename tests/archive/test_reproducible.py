"""One report with all of a team's additions, built twice: what an archive needs of it."""

import hashlib
import io
import json
import re
import shlex

import pypdf
import pytest
from PIL import Image

import reportgen
from tests.commands import command, outcomes, write_csv
from tests.helpers import run

ENDINGS = ("json", "md", "html", "pdf")
pytestmark = pytest.mark.xdist_group("archive")


def arguments_in(home):
    """For every format, with every kind of path given in full."""
    # Labels alone keep the PDF short, and the features still give it a chart.
    write_csv(home / "preds.csv", outcomes().assign(a=range(400), b=[0.1, 0.7] * 200))
    write_csv(home / "old.csv", outcomes(70, 30))
    (sections := home / "private_style" / "sections").mkdir(parents=True)
    (sections / "notes.html.j2").write_text("<h2>Model card</h2>{{ house.notes }}")
    (home / "notes.md").write_text("Ranks **visitors**.")
    Image.new("RGB", (3000, 1000), "teal").save(home / "logo.jpg")
    (home / "r.toml").write_text('title = "Q1 <review>"\nname = "ranker & co"\npaper = "letter"\nlogo = "logo.jpg"')
    paths = [("build", "preds.csv"), ("--notes", "notes.md"), ("--compare-file", "old.csv"), ("--config", "r.toml")]
    paths += [("--previous", "../last.json"), ("--template-dir", "private_style")]
    paths += [("-o", f"r.{ending}") for ending in ENDINGS]
    return [*(part for flag, name in paths for part in (flag, str(home / name))), "--feature=a", "--feature=b"]


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private_folder")
    homes = folder / "private_one", folder / "private_two"
    reportgen.evaluate(outcomes(60, 40)).save(folder / "last.json")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        assert command(shlex.join(arguments_in(homes[0])), homes[0]).exit_code == 0
        assert run(*arguments_in(homes[1]), cwd=folder, env={"PYTHONHASHSEED": "1", "TZ": "UTC+11"}).returncode == 0
    return *({ending: (home / f"r.{ending}").read_bytes() for ending in ENDINGS} for home in homes), folder


def test_a_fixed_date_gives_the_same_bytes_from_any_folder(builds):
    first, second, _ = builds
    assert [ending for ending in ENDINGS if first[ending] != second[ending]] == []


def test_the_provenance_is_there_and_no_folder_name(builds):
    files, _, folder = builds
    pdf = pypdf.PdfReader(io.BytesIO(files["pdf"]))
    text = "".join(page.extract_text() for page in pdf.pages)
    assert not any(b"private_" in content for content in files.values()) and "private_" not in text
    provenance = json.loads(files["json"])["provenance"]
    digest = hashlib.sha256((folder / "private_one" / "preds.csv").read_bytes()).hexdigest()
    assert (provenance["input"], provenance["sha256"]) == ("preds.csv", digest)
    assert (provenance["version"], provenance["created"]) == (reportgen.__version__, "2023-11-14T22:13:20Z")
    assert (provenance["options"]["notes"], provenance["options"]["previous"]) == ("notes.md", ["last.json"])
    assert digest in re.sub(r"\s", "", text)


def test_html_and_pdf_carry_the_json(builds):
    files = builds[0]
    in_page = re.search(rb'<script type="application/json" id="reportgen-result">([^<]*)</script>', files["html"])
    (attached,) = pypdf.PdfReader(io.BytesIO(files["pdf"])).attachments["reportgen-result.json"]
    assert json.loads(in_page[1]) == json.loads(attached) == json.loads(files["json"])


def test_title_name_paper_logo_and_notes_reach_the_pdf(builds):
    pdf = pypdf.PdfReader(io.BytesIO(builds[0]["pdf"]))
    first = pdf.pages[0]
    assert (pdf.metadata.title, first.mediabox.width, first.mediabox.height) == ("Q1 <review>", 612, 792)
    assert "ranker & co" in first.extract_text() and [one.image.size for one in first.images] == [(600, 200)]
    assert "Model card" in "".join(page.extract_text() for page in pdf.pages[:3])
