"""Generates two releases of patch series, and remembers what was done to each old patch."""

import copy
import random
import re
from dataclasses import dataclass, replace

from features.patches.history import Commit, write_series

# Few words and few shapes, so that unrelated lines look alike, as they do in real build files.
WORDS = re.findall(
    r"\w+",
    "device kernel stream buffer target path library cache queue memory launch module flags"
    " version include runtime linker offload block thread tensor solver config prefix",
)
SHAPES = [
    "set({A} ${{{B}}}/{w})",
    'option({A} "Enable {w} {v}" OFF)',
    "find_library({A} {w} HINTS ${{ROCM_PATH}}/lib)",
    "    auto {a} = {b}({c}, {n});",
    "    if ({a} > {n}) return {b};",
    "    {a} = os.getenv('{A}', str({n} * {b}))",
    "#include <{w}/{a}.h>",
    "void {a}(int {w}, size_t {v})",
]
FILLER = ["", "", "}", "endif()", "    return 0;", "else()"]
GPUS = [f"gfx{number}" for number in (1010, 1011, 1031, 1032, 1035, 1036, 1102, 1103, 1150, 1151)]
FILES = ["CMakeLists.txt", "src/{w}.cpp", "python/setup.py"]
MUTATIONS = ["none", "rename", "renumber", "shift", "squash", "split", "move", "adapt", "delete"]


@dataclass
class Step:
    """Replaces one line of a base file by some lines; creates the file when `line` is None."""

    path: str
    line: int | None
    becomes: list


@dataclass
class Fix:
    subject: str
    date: int
    steps: list


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def name(self):
        return "_".join(self.random.sample(WORDS, self.random.choice([2, 2, 3])))

    def line(self):
        a, b, c = self.name(), self.name(), self.name()
        w, v = self.random.sample(WORDS, 2)
        values = {"A": a.upper(), "B": b.upper(), "n": self.random.randrange(64)}
        return self.random.choice(SHAPES).format(a=a, b=b, c=c, w=w, v=v, **values)

    def lines(self, count):
        pick = self.random
        return [pick.choice(FILLER) if pick.random() < 0.25 else self.line() for _ in range(count)]

    def base(self):
        files = {name.format(w=self.random.choice(WORDS)): self.lines(160) for name in FILES}
        for lines in files.values():
            for at in range(5, 160, 25):
                lines[at] = f'set({self.name().upper()} "gfx900;gfx906;gfx90a;gfx1030")'
        return files

    def step(self, base, path, at):
        was, roll = base[path][at], self.random.random()
        if "gfx" in was:
            return Step(path, at, [was.replace('")', f';{self.random.choice(GPUS)}")')])
        if roll < 0.4 and was not in FILLER:
            return Step(path, at, [self.reword(was)])
        if roll < 0.5 and was not in FILLER:
            return Step(path, at, [])
        more = self.lines(self.random.choice([0, 0, 1, 3, 10]))
        return Step(path, at, [was, self.line(), *more])

    def reword(self, line):
        word = self.random.choice(re.findall(r"\w+", line)[1:])
        return re.sub(rf"\b{word}\b", self.name(), line, count=1)

    def fix(self, base, free):
        count = self.random.choice([1, 1, 1, 2, 3, 5])
        steps = [self.step(base, *free.pop()) for _ in range(count)]
        if self.random.random() < 0.1:
            script = ["#!/bin/sh", "set -e", "unset CFLAGS", *self.lines(12), self.line()]
            steps = [Step(f"{self.name()}.sh", None, script)]
        return Fix(self.subject(), self.random.randrange(1_600_000_000, 1_700_000_000), steps)

    def subject(self):
        verb = self.random.choice(["Fix", "Add", "Disable", "Search"])
        return " ".join([verb, *self.random.sample(WORDS, 3)])

    def renamed(self, fix):
        return replace(fix, subject=self.subject(), date=fix.date + 1)

    def adapted(self, fix, base):
        """Upstream renames something in a changed line, or the fix itself grows or changes."""
        fix = copy.deepcopy(fix)
        for step in self.random.sample(fix.steps, (len(fix.steps) + 1) // 2):
            was = base[step.path][step.line] if step.line is not None else None
            own = [i for i, line in enumerate(step.becomes) if line != was and line not in FILLER]
            if not own:
                base[step.path][step.line] = was + " // " + self.random.choice(WORDS)
            elif "gfx" in step.becomes[own[0]]:
                step.becomes[0] = step.becomes[0].replace('")', ';gfx1200")')
            elif was and was not in step.becomes:
                word = self.random.choice(re.findall(r"\w+", was))
                base[step.path][step.line] = was.replace(word, word + "_v2")
                step.becomes = [line.replace(word, word + "_v2") for line in step.becomes]
            else:
                at = self.random.choice(own)
                word = self.random.choice(re.findall(r"\w+", step.becomes[at])[1:])
                step.becomes[at] = step.becomes[at].replace(word, word + "_v2")
                step.becomes += self.lines(self.random.randrange(3))
        return self.renamed(fix) if self.random.random() < 0.7 else fix

    def decoy(self, gone, base, free):
        """A new patch that resembles a deleted one: in its subject, or in its very place."""
        fix = self.fix(base, free)
        step = gone.steps[0]
        if self.random.random() < 0.5:
            return replace(fix, subject=gone.subject)
        if step.line is not None:
            was = base[step.path][step.line]
            other = [was.replace('")', ';gfx1201")')] if "gfx" in was else [was, self.line()]
            fix.steps.append(Step(step.path, step.line, other))
        return fix

    def releases(self, folder, projects=6, patches=10):
        """Writes `old` and `new` under `folder`; returns each old patch's mutation."""
        truth = {}
        for number in range(projects):
            project, base = f"project{number}", self.base()
            free = [(path, at) for path in base for at in range(1, 160, 2)]
            self.random.shuffle(free)
            fixes = [self.fix(base, free) for _ in range(patches)]
            files = self.write(folder / "old" / project, base, fixes, {})
            kept, moved, extra, done = self.mutate(fixes, base, free)
            truth |= {f"{project}/{f.name}": how for f, how in zip(files, done, strict=True)}
            self.write(folder / "new" / project, base, kept, extra)
            self.write(folder / "new" / f"heir{number}", base, moved, extra, f"libs/{project}/")
        return truth

    def mutate(self, fixes, base, free):
        kept, moved, extra, done = [self.fix(base, free)], [], {}, []
        for fix in fixes:
            how = self.random.choice(MUTATIONS)
            if len(fix.steps) > 1 and self.random.random() < 0.1:
                how = "split"
            elif how == "split" and len(fix.steps) == 1:
                how = "adapt"
            done.append(how)
            if how == "delete":
                kept.append(self.decoy(fix, base, free))
            elif how == "move":
                moved.append(fix)
            elif how == "squash":
                kept[-1] = self.renamed(replace(fix, steps=kept[-1].steps + fix.steps))
            elif how == "split":
                kept += [self.renamed(replace(fix, steps=fix.steps[i::2])) for i in (0, 1)]
            elif how == "adapt":
                kept.append(self.adapted(fix, base))
            elif how == "renumber":
                kept.insert(0, fix)
            else:
                kept.append(self.renamed(fix) if how == "rename" else fix)
            if how == "shift":
                for step in fix.steps:
                    extra[step.path, step.line] = self.lines(self.random.randrange(1, 30))
        return kept, moved, extra, done

    def write(self, folder, base, fixes, extra, prefix=""):
        """`extra` holds the lines that upstream has put above some lines of the base."""
        done = {}

        def contents(path):
            if path not in base:
                return "\n".join(done[path, None]) + "\n"
            rows = (
                extra.get((path, at), []) + done.get((path, at), [line])
                for at, line in enumerate(base[path])
            )
            return "".join(line + "\n" for row in rows for line in row)

        start = {prefix + path: contents(path) for path in base}
        commits = []
        for fix in fixes:
            done |= {(step.path, step.line): step.becomes for step in fix.steps}
            files = {prefix + step.path: contents(step.path) for step in fix.steps}
            commits.append(Commit(fix.subject, files, fix.date))
        return write_series(folder, start, commits) if commits else []
