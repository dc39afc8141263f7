"""Events come from several threads, so a display must take them in any order."""

import io
import itertools

import pytest

from stackbuild.cli.display.live import LiveDisplay
from stackbuild.cli.display.plain import PlainDisplay
from stackbuild.events import Finished, Outcome, Phase, Progress


@pytest.mark.parametrize("kind", [PlainDisplay, LiveDisplay])
def test_events_in_any_order(kind):
    events = [
        Progress("a", 1, 2, 1),
        Phase("a", "prepare"),
        Phase("a", ""),
        Finished("a", Outcome("built", "new")),
    ]
    for order in itertools.permutations(events):
        display = kind(stream := io.StringIO(), stream)
        for event in order:
            display(event)
        display.close()
        assert "a: built" in stream.getvalue()
