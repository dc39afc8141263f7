"""The variables that a recipe exports, and which of them reach the recipes after it."""

import re
from collections.abc import Mapping

JOB_COUNTS = re.compile(r"BINFO_BUILD_CPU_COUNT|BUILD_CPU_COUNT_\w+|MAX_JOBS")
RESTORED = ("CFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "PATH", "PKG_CONFIG_PATH", "HIP_PLATFORM")


def top_level_exports(code: str, variables: Mapping[str, str]) -> dict[str, str]:
    """Entries of arrays start with a quote, so they are not taken for these."""
    lines = re.findall(r"(?m)(?:^|; *|&& *|then +)export +(.*)", re.sub(r"(?m)^[\"'].*", "", code))
    names = (name for line in lines for name in re.findall(r"(?:^| )([A-Za-z_]\w*)(?==| |$)", line))
    return {name: variables[name] for name in names if name in variables}


def lasting(exports: Mapping[str, str]) -> dict[str, str]:
    """The exports that reach later recipes, apart from job counts, which the scheduler sets."""
    return {
        name: value
        for name, value in exports.items()
        if name not in RESTORED and not JOB_COUNTS.fullmatch(name)
    }
