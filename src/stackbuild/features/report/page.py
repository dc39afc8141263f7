"""Fills the templates of the reports. In HTML, every value is escaped."""

import time
from collections import Counter

import jinja2

from stackbuild import __version__
from stackbuild.features.report.chart import Chart
from stackbuild.features.report.timeline import Timeline
from stackbuild.units import format_duration


def format_date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(seconds))


def tally(timeline: Timeline) -> dict[str, int]:
    counts: Counter[str] = Counter(track.outcome.status for track in timeline.packages.values())
    order = ("failed", "blocked", "built", "restored", "up-to-date", "skipped")
    return {status: counts[status] for status in order if counts[status]}


def environment(*packages: str) -> jinja2.Environment:
    """Jinja, with the templates of `packages`, which may extend those of this one."""
    loaders = [jinja2.PackageLoader(name) for name in (*packages, "stackbuild.features.report")]
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    env.filters |= {"duration": format_duration, "date": format_date, "tally": tally}
    env.globals.update(Chart=Chart, version=__version__)
    return env


def render(timeline: Timeline) -> str:
    return environment().get_template("build.html").render(timeline=timeline)
