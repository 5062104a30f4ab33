#!/usr/bin/env python3
"""Runs clang-tidy on every C++ source of the project that a build folder compiles, with that build's flags.

Most of the time for one file goes into the standard headers. So the files of a folder that share their flags
are read as one. Those that fail there, as one does if it shares a private name, are then read alone.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TIDY = [
    "clang-tidy",
    "--quiet",
    f"--config-file={ROOT / '.clang-tidy'}",
    "--extra-arg=-fno-caret-diagnostics",
    "--extra-arg=-ferror-limit=0",
]
# The output, and the precompiled header, which only its own compiler can read.
NOT_FLAGS = re.compile(r" -o \S+ -c .*| (-Xclang )?-include(-pch)? (-Xclang )?\S*cmake_pch\S*")

# Each program has one, so it gets another name in each of the files that are read as one.
ENTRY_POINTS = ("main", "LLVMFuzzerTestOneInput")

Group = tuple[str, list[Path]]


def groups_of(build: Path) -> list[Group]:
    """The largest first, so that the jobs end together."""
    commands = {
        Path(entry["file"]): entry for entry in json.loads((build / "compile_commands.json").read_text())
    }
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.cpp", ":!examples"],
        cwd=ROOT,
        text=True,
    )
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for source in (ROOT / name for name in listed.split("\0") if name):
        if source in commands:
            groups[source.parent, NOT_FLAGS.sub("", commands[source]["command"])].append(source)
        else:
            print(f"Not in this build, so not linted: {source}", file=sys.stderr)
    return sorted(
        ((command, sources) for (_, command), sources in groups.items()), key=lambda group: -len(group[1])
    )


def joined_text(sources: list[Path]) -> str:
    return "".join(
        "".join(f"#undef {name}\n#define {name} {name}_{k}\n" for name in ENTRY_POINTS)
        + f'#include "{source}"\n'
        for k, source in enumerate(sources)
    )


def passes(command: str, sources: list[Path]) -> bool:
    flags = ["--", *shlex.split(command)[1:]]
    if len(sources) == 1:
        result = subprocess.run([*TIDY, sources[0], *flags], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        return result.returncode == 0
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.write(joined_text(sources))
        joined.flush()
        result = subprocess.run([*TIDY, joined.name, *flags], capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return True
    named = set(re.findall(r"^(\S+):\d+:\d+: error:", result.stdout, re.MULTILINE))
    failed = [source for source in sources if str(source) in named]
    rest = [source for source in sources if source not in failed]
    # A fault in a header names no source.
    parts = [[source] for source in failed] + [rest] if failed else [rest[::2], rest[1::2]]
    return all([passes(command, part) for part in parts if part])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    with ThreadPoolExecutor(given.jobs) as pool:
        results = list(pool.map(lambda group: passes(*group), groups_of(given.build)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
