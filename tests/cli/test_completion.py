"""Completion: the Tab key in real shells, and the answers behind it."""

import os
import sysconfig

import pytest

from cli.parsing import tree
from cli.terminal import Terminal
from features.sdkbuilder.checkouts import Checkout
from stackbuild.cli import candidates
from support.playground import write

# Each shell loads the script as the manual says, and on Ctrl-T writes its line to $LINES_FILE.
SHELLS = {
    "bash": (
        ["bash", "--norc"],
        """eval "$(babs completion bash)"
        bind -x '"\\C-t": echo "$READLINE_LINE" >> "$LINES_FILE"; READLINE_LINE='""",
    ),
    "zsh": (
        ["zsh", "-f"],
        """autoload -U compinit; compinit -uD; eval "$(babs completion zsh)"
        record() { print -r -- "$BUFFER" >> "$LINES_FILE"; BUFFER= }
        zle -N record; bindkey -e '^T' record""",
    ),
    "fish": (
        ["fish", "--no-config"],
        """babs completion fish | source; set fish_autosuggestion_enabled 0
        bind \\t complete; bind \\ct 'commandline >> $LINES_FILE; commandline -r ""'""",
    ),
}
TYPED = {
    "babs gene": "babs generations",
    "babs -co --cle": "babs -co --clean",
    "babs -rs alp": "babs -rs alpha",
    "babs --release=next -b only": "babs --release=next -b only-next",
    "babs --gpus=gfx1030,gfx1201,gfx12": "babs --gpus=gfx1030,gfx1201,gfx1200",
    "babs --stack 'other stack' why ome": "babs --stack 'other stack' why omega",
    "babs --use alpha=fol": "babs --use alpha=folder/",
    "babs install sdk.t": "babs install sdk.tar.zst",
    "babs --stack nowhere -b zz": "babs --stack nowhere -b zz",
}


@pytest.fixture
def stacks(ground):
    source = {"source": {"path": "."}}
    ground.package("alpha", **source)
    ground.package("only-next", listed=False, only=["next"], **source)
    ground.release("next", extends="r1", vars={"blas": "openblas"})
    write(ground.stack, {"binfo/extra/more.blist": "alpha\n"})
    write(
        ground.work,
        {
            "other stack/binfo/core/omega.yaml": "{}",
            "other stack/binfo/releases/theirs.yaml": "{}",
            "folder/babs.yaml": "release: next\n",
            "sdk.tar.zst": "",
        },
    )
    return ground


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(stacks, program, shell):
    program(shell)
    argv, setup = SHELLS[shell]
    lines = stacks.root / "lines"
    write(stacks.root, {"setup": f"{setup}\ntouch $LINES_FILE\n"})
    path = f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"
    env = stacks.env | {"PATH": path, "TERM": "dumb", "LINES_FILE": str(lines)}
    before = sorted(stacks.work.rglob("*"))
    with Terminal(argv, cwd=stacks.work, env=env) as terminal:
        terminal.type("source ../setup\n")
        terminal.wait(lines.exists)
        for count, typed in enumerate(TYPED, 1):
            terminal.type(f"{typed}\t\x14")
            terminal.wait(lambda count=count: lines.read_text().count("\n") == count)
    assert [line.rstrip() for line in lines.read_text().splitlines()] == list(TYPED.values())
    assert "error" not in terminal.text.lower() and "Traceback" not in terminal.text
    assert sorted(stacks.work.rglob("*")) == before


@pytest.fixture
def offered(stacks, monkeypatch):
    monkeypatch.setattr(os, "environ", stacks.env)
    monkeypatch.chdir(stacks.work)

    def offered(line):
        kind, *rows = candidates.answer(line, tree)
        return [row.partition("\t")[0] for row in rows] if kind == "words" else kind

    return offered


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("babs st", ["status"]),
        ("babs patches p", ["port"]),
        ("babs -c", ["-c", "-co", "-ca", "-C"]),
        ("babs -co -r", ["-rb", "-rs", "-rsb"]),
        ("babs plan -r", []),
        ("babs gc --kee", ["--keep-going", "--keep"]),
        ("babs -b ", ["alpha", "binfo/extra/more.blist"]),
        ("babs -b AL", ["alpha"]),
        ("babs -b 'al", ["alpha"]),
        ("babs -b binfo/core/a", ["binfo/core/alpha.yaml"]),
        ("babs -b --gpus gfx1030 al", ["alpha"]),
        ("babs why --release next ", ["alpha", "only-next"]),
        ("babs -C folder why ", ["alpha", "only-next"]),
        ("babs -C ~/../work/folder why o", ["only-next"]),
        ("babs -C $HOME/../work/folder why o", ["only-next"]),
        ("babs why alpha ", []),
        ("babs shell --command ls a", ["alpha"]),
        ("babs --release ", ["next", "r1"]),
        ("babs --stack other\\ stack --release ", ["theirs"]),
        ("babs patches check r1 n", ["next"]),
        ("babs --gpus gfx120", ["gfx1200", "gfx1201"]),
        ("babs nightly --gpu-set cdna=gfx94", ["cdna=gfx942"]),
        ("babs graph --format=m", ["--format=mermaid"]),
        ("babs completion z", ["zsh"]),
        ("babs --use a", ["alpha="]),
        ("babs --release next --var ", ["blas="]),
        ("babs -C ", "folders"),
        ("babs audit ", "files"),
        ("babs -j ", []),
        ("babs nonsense ", []),
        ("babs --release wrong -b al", ["alpha"]),
        ("babs --use wrong -b al", []),
        ("babs -j many -b al", []),
    ],
)
def test_what_is_offered(offered, line, expected):
    assert offered(line) == expected


def test_a_broken_manifest_does_not_hide_the_names(offered, stacks):
    write(stacks.stack, {"binfo/core/broken.yaml": "source: [\n"})
    assert offered("babs why ") == ["alpha", "broken", "only-next"]


def test_a_checkout_s_recipes_are_named_without_running_them(tmp_path):
    checkout = Checkout(tmp_path)
    checkout.recipe("001_clr", f"touch {tmp_path}/ran\n")
    assert checkout.babs("--complete=babs -b 0").stdout == "words\n001_clr\t\n"
    assert "complete -F" in checkout.babs("completion", "bash").stdout
    assert not (tmp_path / "ran").exists()
