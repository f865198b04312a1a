"""The stages in order: load, tally, metrics, guidance. Plots and documents are made from the result."""

import os
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from reportgen.analyses.assessment import assess, describe_data, growth_to_halve
from reportgen.analyses.calibration import ECE_EDGES
from reportgen.analyses.history import since
from reportgen.archive.earlier import read_report
from reportgen.background import in_background
from reportgen.engines.local import LocalEngine, Progress
from reportgen.errors import InputError, quote
from reportgen.guidance.findings.model import find
from reportgen.guidance.lead import check_purpose, choose_lead, known_metric
from reportgen.guidance.requirements import check_rules, judge
from reportgen.guidance.rules import parse_rule
from reportgen.load.formats.opening import open_source
from reportgen.load.settle import check_ids, settle
from reportgen.load.source import Engine
from reportgen.options.table import Options
from reportgen.result.result import Data, Provenance, Result
from reportgen.tally.counts import count_input
from reportgen.tally.scopes import plan_scopes
from reportgen.version import __version__


def run(source: Any, options: Options, progress: Progress | None = None) -> Result:
    rules = [parse_rule(text, options) for text in options.require]
    if options.metric:
        options = replace(options, metric=known_metric(options.metric, "--metric").key)
    earlier, created = [read_report(path) for path in options.previous], _now()

    with ExitStack() as cleanup:
        engine, others = _open(source, options, cleanup, progress)
        digest = in_background(engine.sha256)
        settled = settle(engine, others, options)
        check_purpose(settled.plan, options)
        check_rules(rules, settled)
        scopes = plan_scopes(settled, ECE_EDGES)
        counts = count_input(engine, scopes, options.examples)
        data = describe_data(engine.name, settled, counts, check_ids(engine, settled.plan))
        found = assess(engine, settled, scopes, counts, options)
        provenance = Provenance(digest.result(), __version__, created)

    lead = choose_lead(data, found.models[0].metrics, options)
    result = Result(
        options=options,
        data=replace(data, clusters=found.clusters),
        models=found.models,
        evidence=found.evidence,
        lead=replace(lead, growth=growth_to_halve(found.first, lead.metric)),
        provenance=provenance,
        comparisons=found.comparisons,
        disparities=found.disparities,
        timeline=found.timeline,
        training=found.training,
        previous=tuple(since(one, data, found.models[0], found.first.followed_table, options) for one in earlier),
        examples=counts.errors.examples(data.classes) if counts.errors else (),
    )
    return replace(result, findings=find(result), requirements=tuple(judge(rule, result) for rule in rules))


def inspect(source: Any, options: Options, progress: Progress | None = None) -> tuple[Data, float | None]:
    """How the input would be read, and at what threshold."""
    with ExitStack() as cleanup:
        engine, others = _open(source, options, cleanup, progress)
        settled = settle(engine, others, options)
        counts = count_input(engine, plan_scopes(settled, []).without_detail(), 0)
        data = describe_data(engine.name, settled, counts, check_ids(engine, settled.plan))
    return data, settled.plan.models[0].threshold


def _open(source: Any, options: Options, cleanup: ExitStack, progress: Progress | None) -> tuple[Engine, list[Engine]]:
    """The input, and the files to compare it with."""

    def open_engine(data: Any) -> Engine:
        if options.engine == "spark" or hasattr(source, "mapInArrow"):
            from reportgen.engines.spark import open_spark

            return open_spark(data, cleanup)
        return LocalEngine(open_source(data, options, cleanup), progress)

    return open_engine(source), [open_engine(path) for path in options.compare_file]


def _now() -> str:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(fixed), UTC) if fixed else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {quote(fixed)}. Expected whole seconds since 1970.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
