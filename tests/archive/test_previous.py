"""--previous: what changed since earlier reports."""

import json

import pypdf
import pytest

import reportgen
from tests.commands import built, outcomes, write_csv
from tests.helpers import binary, codes, counted, result_of


def saved(path, data, **options):
    reportgen.evaluate(data, **options).save(path)
    return path


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    result = reportgen.evaluate(outcomes(), name="</script><!-- v1")
    for ending in ("json", "html", "pdf", "md"):
        result.save(folder / f"old.{ending}")
    return folder


@pytest.mark.parametrize("ending", ["json", "html", "pdf"])
def test_every_format_is_a_baseline(earlier, ending):
    result = result_of(outcomes(50, 50), previous=earlier / f"old.{ending}", goal="few-misses")
    (previous,) = result["previous"]
    recall = previous["metrics"]["recall"]
    assert (previous["name"], recall["value"], recall["verdict"]) == (f"old.{ending}", 0.8, "worse")
    # Newcombe's interval for 50 of 100 against 80 of 100.
    assert (recall["change"], recall["change_low"], recall["change_high"]) == pytest.approx(
        (-0.3, -0.4170, -0.1691), abs=1e-4
    )
    assert "worse_than_previous" in codes(result)


def test_a_change_within_the_noise_raises_nothing(earlier):
    result = result_of(outcomes(78, 22), previous=earlier / "old.json", goal="few-misses")
    assert result["previous"][0]["metrics"]["recall"]["verdict"] == "inconclusive"
    assert {one["severity"] for one in result["findings"]} <= {"note"}


def test_of_several_the_latest_made_is_the_baseline_and_all_are_in_the_trend(tmp_path, monkeypatch):
    reports = []
    for day, found in ((2, 60), (3, 70), (1, 90)):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(day * 86400))
        reports.append(saved(tmp_path / f"{found}.json", outcomes(found, 100 - found), name=f"release-{day}"))
    result = reportgen.evaluate(outcomes(), previous=reports, require="recall.vs_previous > 0")
    assert result.to_dict()["requirements"][0]["value"] == pytest.approx(0.1)
    assert [one["metrics"]["recall"]["value"] for one in result.to_dict()["previous"]] == [0.6, 0.7, 0.9]
    result.save(tmp_path / "new.html")
    page = (tmp_path / "new.html").read_text(encoding="utf-8").partition('id="history"')[2]
    assert page.rindex("release-1") < page.rindex("release-2") < page.rindex("release-3")


@pytest.mark.parametrize(
    ("before", "options", "says"),
    [
        (binary(), {"threshold": 0.3}, "threshold"),
        (binary(), {"positive": 0, "score": "1=y_score"}, "positive class"),
        (counted({(0, 0): 50, (1, 1): 50, (2, 1): 50}), {"count": "n"}, "classes"),
    ],
)
def test_a_report_that_is_not_like_for_like_is_warned_of(tmp_path, before, options, says):
    result = result_of(binary(), previous=saved(tmp_path / "old.json", before, **options))
    (warning,) = (one for one in result["findings"] if one["code"] == "previous_differs")
    assert warning["severity"] == "warning" and says in warning["message"]


def test_shifted_data_is_noted(tmp_path):
    old = saved(tmp_path / "old.json", binary(3000))
    assert "data_shifted" not in codes(result_of(binary(3000, seed=1), previous=old))
    assert "data_shifted" in codes(result_of(binary(3000, prevalence=0.6), previous=old))


def test_a_report_may_replace_the_one_that_it_is_compared_with(tmp_path):
    saved(tmp_path / "r.json", outcomes(90, 10))
    write_csv(tmp_path / "preds.csv", outcomes())
    result = built("preds.csv --previous r.json -o r.json", tmp_path)
    assert result["previous"][0]["metrics"]["recall"]["value"] == 0.9
    assert json.loads((tmp_path / "r.json").read_text()) == result


def test_json_that_a_shell_wrote_as_utf_16_is_read(earlier, tmp_path):
    (tmp_path / "old.json").write_text((earlier / "old.json").read_text(), encoding="utf-16")
    assert result_of(outcomes(), previous=tmp_path / "old.json")["previous"][0]["metrics"]["recall"]["change"] == 0


def refusal(path):
    with pytest.raises(reportgen.InputError) as raised:
        reportgen.evaluate("never opened.csv", previous=path)
    assert path.name in str(raised.value)
    return str(raised.value)


def test_what_is_cut_short_or_no_report_is_refused(earlier, tmp_path):
    for ending in ("json", "html", "pdf"):
        content = (earlier / f"old.{ending}").read_bytes()
        for kept in (0, len(content) // 2):
            (cut := tmp_path / f"cut.{ending}").write_bytes(content[:kept])
            assert "damaged" in refusal(cut)
    printed = pypdf.PdfWriter()
    printed.add_blank_page(100, 100)
    printed.write(tmp_path / "printed.pdf")
    assert "printing" in refusal(tmp_path / "printed.pdf")
    assert ".json, .html or .pdf" in refusal(earlier / "old.md")
    assert "No such file" in refusal(tmp_path / "gone.pdf")


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (lambda old: old.update(schema_version=2, models=None), "Upgrade reportgen"),
        (lambda old: old.update(models=[]), "damaged"),
        (lambda old: old.update(classes=["0"]), "damaged"),
        (lambda old: old["models"][0]["metrics"]["recall"].update(value="0.8"), "damaged"),
        (lambda old: old["models"][0]["metrics"]["recall"].update(low=float("nan")), "damaged"),
        (lambda old: old["distribution"].update(class_shares=[-1, 2]), "damaged"),
        (lambda old: old["provenance"].update(created="last week"), "damaged"),
    ],
)
def test_a_newer_or_edited_report_is_refused(earlier, tmp_path, edit, says):
    edit(document := json.loads((earlier / "old.json").read_text()))
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert says in refusal(tmp_path / "edited.json")


def test_fields_and_metrics_added_by_a_later_release_are_ignored(earlier, tmp_path):
    document = json.loads((earlier / "old.json").read_text()) | {"novel": 1}
    metrics = document["models"][0]["metrics"]
    metrics["novel"] = metrics["recall"]
    (tmp_path / "later.json").write_text(json.dumps(document))
    result = reportgen.evaluate(outcomes(), previous=tmp_path / "later.json")
    assert result.to_dict()["previous"][0]["metrics"]["recall"]["change"] == 0
