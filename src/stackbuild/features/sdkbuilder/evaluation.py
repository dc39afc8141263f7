"""Has one bash process load a checkout's settings and recipes, and say what they set."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from stackbuild.core.system import machine, process
from stackbuild.errors import InputError
from stackbuild.features.sdkbuilder.recipe import Recipe, Values, make_recipe
from stackbuild.units import GIB

LIST = "binfo/binfo_list.sh"
# A number, since recipes may compute with it, and one that no recipe holds by chance.
ANY_JOBS = "790013"


class Choices(Struct, frozen=True):
    """The settings that a checkout is evaluated with.

    An empty prefix, models folder or job count leaves the choice to the checkout.
    """

    gpus: tuple[str, ...] = ()
    prefix: str = ""
    jobs: str = ""
    models: str = ""


class Evaluation(Struct, frozen=True):
    """The recipes and variables of a checkout, as bash saw them.

    `shared` holds the variables that name the checkout's folders and versions.
    """

    core: tuple[Path, ...]
    shared: dict[str, str]
    start: Values
    recipes: dict[Path, Recipe]
    broken: dict[Path, InputError]
    unclean: dict[Path, InputError]


def script(
    root: Path, choices: Choices, body: str, inputs: Mapping[str, str | Sequence[str]]
) -> str:
    """Shell code that sets up the checkout's shell, and then runs our file `body`."""
    variables: dict[str, str | Sequence[str]] = {
        "gpus": choices.gpus,
        "prefix": choices.prefix,
        "models": choices.models,
        "jobs": choices.jobs,
        "cpus": str(machine.processors()),
        "memory": str(machine.memory() // GIB),
        **inputs,
    }
    lines = [
        f"__{name}={shlex.quote(value) if isinstance(value, str) else f'({shlex.join(value)})'}"
        for name, value in variables.items()
    ]
    lines.append(f"cd {shlex.quote(str(root))} || exit")
    own = (Path(__file__).with_name(name) for name in ("setup.bash", body))
    return "\n".join([*lines, *(f"source {shlex.quote(str(path))}" for path in own)])


def evaluate(
    root: Path,
    choices: Choices,
    others: Sequence[Path],
    inputs: Mapping[str, str | Sequence[str]] | None = None,
    *,
    tolerant: bool = False,
) -> Evaluation:
    """Load the recipes in bash.

    These are the core recipes and `others`. describe.bash and setup.bash list the further `inputs`.

    With `tolerant`, a recipe whose only fault is that its last command fails counts as `unclean`.
    """
    given = {"others": [str(path) for path in others], "with_core": "1", "fixed_count": ANY_JOBS}
    code = script(root, choices, "describe.bash", {**given, **(inputs or {})})
    done = process.capture(["bash", "-c", f"exec 3>&1 >&2\n{code}"], cwd=root)
    _, *said = done.stderr.decode(errors="replace").split("\x1e")
    messages = dict(zip(said[::2], said[1::2], strict=False))
    loaded = _parse(done.stdout)
    if done.returncode or "" not in loaded:
        last = said[-2] if said else str(root / LIST)
        raise _failure(Path(last), "ended the shell", messages.get(last, ""))
    start = loaded.pop("")[1]
    shared = {name: start.text(name) for name in start.arrays}
    core = tuple(Path(os.path.normpath(path)) for path in start.arrays.get("__core", ()))
    recipes: dict[Path, Recipe] = {}
    broken, unclean = {}, {}
    for name in dict.fromkeys([*loaded, *map(str, others)]):
        path = Path(os.path.normpath(name))
        status, values = loaded.get(name, ("", Values()))
        try:
            if status != "0":
                how = f"ended with status {status}" if status else "ended the shell"
                failure = _failure(path, how, messages.get(name, ""))
                if not (tolerant and status) or process.capture(["bash", "-n", name]).returncode:
                    raise failure
                unclean[path] = failure
            recipes.setdefault(path, make_recipe(path, values, root, shared))
        except InputError as error:
            broken[path] = error
    return Evaluation(core, shared, start, recipes, broken, unclean)


def _failure(path: Path, how: str, message: str) -> InputError:
    lines = [line.removeprefix(f"{path}: ") for line in message.strip().splitlines()[-3:]]
    hint = "It is read by bash, and its last command must succeed."
    return InputError(
        "recipe", f"cannot be loaded: {'; '.join(lines) or how}", place=path, hint=hint
    )


def _parse(output: bytes) -> dict[str, tuple[str, Values]]:
    loaded = {}
    values = Values()
    fields = iter(os.fsdecode(output).split("\0"))
    for kind, name, text in zip(fields, fields, fields, strict=False):
        match kind:
            case "file":
                loaded[name] = (text, values := Values())
            case "value":
                values.arrays.setdefault(name, []).append(text)
            case "variable":
                values.variables[name] = text
            case "exported":
                values.exported.add(name)
            case "function":
                values.functions[name] = text.strip()
    return loaded
