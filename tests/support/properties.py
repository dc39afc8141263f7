"""The settings of all property tests: the same examples in each run, and more with SEEDS=n."""

import os
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

SEEDS = int(os.environ.get("SEEDS", "1"))

# Even without a database of examples, hypothesis would keep caches in the current folder.
set_hypothesis_home_dir(Path(tempfile.gettempdir(), f"stackbuild-hypothesis-{os.getuid()}"))


def examples(count):
    """Run a test on `count` examples for each of SEEDS. A busy machine does not fail it."""
    return settings(
        max_examples=count * SEEDS,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
