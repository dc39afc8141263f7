"""The pages of the manual, read as Markdown."""

import re
import shlex
from functools import cache

from markdown_it import MarkdownIt

from support.playground import CHECKOUT

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in CHECKOUT.glob("docs/*.md"))]
_SHELLS = ("sh", "bash", "shell", "console")


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text())


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def shell_blocks(page):
    """A block without a language counts too, if a line of it starts with `babs`."""
    return [
        token.content
        for token in _tokens(page)
        if token.type in ("fence", "code_block")
        and (token.info in _SHELLS or (not token.info and re.search("(?m)^babs ", token.content)))
    ]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    return [token.attrs[key] for token in _inline(page) for key in {"href", "src"} & {*token.attrs}]


def anchors(page):
    """As GitHub makes them from headings."""
    tokens = _tokens(page)
    headings = [tokens[at + 1] for at, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", one.content.lower()).replace(" ", "-") for one in headings}


def babs_lines(block):
    """The arguments of each call of `babs` in a block."""
    block = re.sub(r"(?ms)<<'?(\w+)'?$.*?^\1$", "", block).replace("\\\n", " ")
    for line in block.splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        calls = [[]]
        for word in lexer:
            if not word.strip("&|;<>()"):
                calls.append([])
            elif calls[-1] or not re.match(r"\w+=", word):
                calls[-1].append(word)
        yield from (call[1:] for call in calls if call[:1] in (["babs"], ["./babs"]))
