"""Links lead somewhere, and the reference is whole."""

import os
import re
from xml.etree import ElementTree

import click
import pytest

from cli.parsing import tree, visible
from docs import manual
from stackbuild.cli.arguments import FLAGS
from stackbuild.core.workspace.settings import Settings
from support.playground import CHECKOUT


def is_broken(link, page=""):
    target, _, anchor = link.partition("#")
    path = os.path.normpath(os.path.join(os.path.dirname(page), target)) if target else page
    return not (CHECKOUT / path).exists() or (anchor and anchor not in manual.anchors(path))


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_and_anchors_resolve(page):
    local = [link for link in manual.links(page) if "://" not in link]
    assert [link for link in local if is_broken(link, page)] == []


def test_the_pages_that_hints_and_recipes_name_exist():
    named = {
        link
        for folder in ("src", "binfo", "examples")
        for path in (CHECKOUT / folder).rglob("*.*")
        if path.is_file() and path.suffix != ".pyc"
        for link in re.findall(r"(?<![\w/])docs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("latin-1"))
    }
    assert named and [link for link in named if is_broken(link)] == []


def test_the_readme_leads_to_every_page():
    linked = {link.partition("#")[0] for link in manual.links("README.md")}
    assert set(manual.PAGES) - linked == {"README.md"}


@pytest.mark.parametrize("page", manual.PAGES)
def test_commands_in_the_prose_exist(page):
    known = {*tree().commands, *FLAGS, *(name for one in tree().params for name in one.opts)}
    spans = [span.split() for span in manual.code_spans(page) if span.startswith("babs ")]
    assert {words[1] for words in spans} - known <= {"--help"}


def test_the_reference_names_every_command_option_and_setting():
    spans = manual.code_spans("docs/reference.md")
    missing = [name for name in (*FLAGS, *Settings.__struct_fields__) if name not in spans]
    for name, command in visible(tree()).items():
        own = [span for span in spans if not name or f"{span} ".startswith(f"{name} ")]
        words = re.findall(r"[\w-]+", " ".join(own))
        options = [one for one in command.params if isinstance(one, click.Option)]
        missing += [] if own else [name]
        missing += [f"{name} {word}" for one in options for word in one.opts if word not in words]
    assert missing == []


def test_the_picture_loads_nothing_and_shows_no_path():
    text = (CHECKOUT / "docs/live.svg").read_text()
    assert re.findall(r"\w+://[^\"]*|url\([^#]", text) == ["http://www.w3.org/2000/svg"]
    shown = "".join(ElementTree.fromstring(text).itertext())
    assert "built" in shown and not re.search(r"/[a-z]+/", shown)
