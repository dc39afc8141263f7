"""Evaluates a checkout with stand-ins for the prefix, the GPUs and the job count.

Where a stand-in turns up in a recipe's values, a template value belongs. A recipe that computes
with the GPU list is tried with each GPU in turn, to see which ones it accepts.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from stackbuild.features.sdkbuilder.catalog import Catalog, recipe_files
from stackbuild.features.sdkbuilder.evaluation import Choices, Evaluation, evaluate
from stackbuild.features.sdkbuilder.recipe import Recipe, code_of

PREFIX = "/babs-import-prefix"
GPUS = ("gfx7770", "gfx7771")
GPU_COUNT = "790017"
SETTINGS_FILES = ("envsetup_user.sh", "envsetup_pre.cfg", "envsetup_post.cfg")
_NAME = re.compile(r"\$\{?([A-Za-z_]\w*)|\b([A-Za-z_]\w*)(?:=| *\(\))|(?:function|export) +(\w+)")
_JOB_ARITHMETIC = re.compile(r"(\(\(|\blet |\bexpr |\[ ).*_CPU_COUNT")
_COUNT_ARITHMETIC = re.compile(r"(\(\(|\blet |\bexpr |\[ |\bcase ).*_GPU_TARGET_COUNT")


class Probed(Struct, frozen=True):
    """A recipe, and how it depends on the GPUs.

    `recipe` was evaluated for `gpus`. `caveats` says what a manifest cannot follow.
    """

    recipe: Recipe
    gpus: tuple[str, ...] = GPUS
    supported: tuple[str, ...] = ()
    stand_in: str = ""
    caveats: tuple[str, ...] = ()


def _names(code: str) -> set[str]:
    return {"".join(groups) for groups in _NAME.findall(code)} - {"_"}


def _only_assigns(code: str) -> bool:
    """Whether a recipe is nothing but plain assignments, which cannot compute with the GPUs."""
    if re.search(r"\$\(|`|\$\{\w+[^\w}]", code):
        return False
    unquoted = re.sub(r'"(?:\\.|[^"\\])*"', "", code, flags=re.DOTALL)
    return all(
        re.fullmatch(r"((export )?\w+\+?=[^\s;&|]*)? *\)?", line) for line in unquoted.split("\n")
    )


def _text(recipe: Recipe) -> str:
    variables = recipe.values.variables
    exports = [variables[name] for name in sorted(recipe.values.exported & _names(recipe.code))]
    return "\n".join([recipe.url, recipe.rev, *recipe.cmake, *recipe.commands, *exports])


def _with(text: str, gpus: Sequence[str], replacement: str) -> str:
    return re.sub(r"[;,\s]".join(map(re.escape, gpus)) + r"(?!\w)", replacement, text)


class Prober:
    """Finds how recipes depend on the GPUs and job counts, by evaluating them with several.

    `known` are the GPUs to try, and `chosen` those of the checkout.
    """

    def __init__(self, root: Path, known: Sequence[str], chosen: tuple[str, ...]) -> None:
        self._root = root
        self._known = known
        self._chosen = chosen
        paths = [path for path in recipe_files(root) if path.is_file()]
        settings = [path for name in SETTINGS_FILES if (path := root / name).is_file()]
        self._names = sorted(_names("\n".join(map(code_of, [*paths, *settings]))))
        self._paths = paths

    def catalog(self, others: Sequence[Path]) -> Catalog:
        paths = list(dict.fromkeys([*self._paths, *others]))
        return Catalog(self._root, self._evaluate(GPUS, paths, with_core="1"))

    def _evaluate(
        self, gpus: tuple[str, ...], paths: Sequence[Path], **inputs: str | Sequence[str]
    ) -> Evaluation:
        given = {"names": self._names, "with_core": "", "keep_commit": "1"}
        choices = Choices(gpus, PREFIX, models=f"{PREFIX}/models")
        return evaluate(
            self._root,
            choices,
            paths,
            {**given, "fixed_gpu_count": GPU_COUNT, **inputs},
            tolerant=True,
        )

    def _again(self, recipe: Recipe, gpus: tuple[str, ...], **inputs: str) -> Recipe:
        return self._evaluate(gpus, [recipe.path], **inputs).recipes.get(recipe.path, recipe)

    def probe(self, recipes: Sequence[Recipe]) -> dict[Recipe, Probed]:
        readers = [one for one in recipes if one.reads_gpus and not _only_assigns(one.code)]
        paths = [recipe.path for recipe in readers]
        # Of all the variables, only exported ones count here, and printing them takes the time.
        exports = sorted(
            {name for one in readers for name in re.findall(r"export +(\w+)", one.code)}
        )
        results = {
            gpus: self._evaluate(gpus, paths, names=exports).recipes
            for gpus in ([GPUS, *((gpu,) for gpu in self._known)] if readers else [])
        }
        probed = {}
        for recipe in recipes:
            texts = {
                gpus[0]: _text(found[recipe.path]) if recipe.path in found else ""
                for gpus, found in results.items()
            }
            general = texts.pop(GPUS[0], "")
            follows = all(_with(general, GPUS, gpu) == text for gpu, text in texts.items())
            found = Probed(recipe) if follows else self._computed(recipe, general, texts)
            probed[recipe] = self._with_counts(found)
        return probed

    def _computed(self, recipe: Recipe, fallback: str, texts: dict[str, str]) -> Probed:
        shapes = {gpu: _with(text, [gpu], "\0") for gpu, text in texts.items()}
        usual = Counter(s for gpu, s in shapes.items() if "\0" in s and texts[gpu] != fallback)
        if GPUS[0] not in fallback and usual:
            shape = usual.most_common(1)[0][0]
            supported = tuple(gpu for gpu in shapes if shapes[gpu] == shape)
            stand_in = next(
                (
                    gpu
                    for gpu in shapes
                    if "\0" in _with(fallback, [gpu], "\0") and gpu not in shape
                ),
                "",
            )
            exact = stand_in in supported and all(
                text == fallback for gpu, text in texts.items() if gpu not in supported
            )
            caveat = "it filters the GPU list, and does more than `gpus` in the manifest can say"
            pair = supported[:2]
            again = self._again(recipe, pair)
            # The filter may have an order of its own.
            if _with(_text(again), pair, "") == _text(again):
                pair = pair[::-1]
            return Probed(again, pair, supported, stand_in, () if exact else (caveat,))
        # A second name shows which separator each list has.
        gpus = (*self._chosen, GPUS[0]) if self._chosen else GPUS
        chosen = " ".join(self._chosen) or "no particular GPU"
        caveat = f"it branches on the GPU list; the manifest holds the outcome for {chosen}"
        return Probed(self._again(recipe, gpus), gpus, caveats=(caveat,))

    def _with_counts(self, probed: Probed) -> Probed:
        """Evaluate a recipe again if it computes with the number of jobs or GPUs.

        Arithmetic on a stand-in gives nonsense, so such a recipe gets real numbers.
        """
        inputs, caveats = {}, list(probed.caveats)
        if _JOB_ARITHMETIC.search(probed.recipe.code):
            inputs["fixed_count"] = ""
            caveats.append("it computes with job counts; the manifest holds this machine's numbers")
        if _COUNT_ARITHMETIC.search(probed.recipe.code):
            inputs["fixed_gpu_count"] = count = str(len(self._chosen) or 1)
            caveats.append(f"it computes with the number of GPUs; the manifest is made for {count}")
        if not inputs:
            return probed
        recipe = self._again(probed.recipe, probed.gpus, **inputs)
        return Probed(recipe, probed.gpus, probed.supported, probed.stand_in, tuple(caveats))
