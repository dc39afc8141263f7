import html
import json
import os
import re
import subprocess

from core.binaries.containers import code_object
from support.playground import COPY, write

MARKUP = "error: </pre><script>document.title='ran'</script><img src=x> &amp; {{ 6 * 7 }}"
# The report allows no script, so a page around it takes the measurements.
PROBE = """<!doctype html><iframe width=%d height=900 srcdoc="%s"></iframe><script>
onload = () => {
  const page = frames[0].document, all = (query, top = page) => [...top.querySelectorAll(query)];
  const edges = one => [one.getBoundingClientRect().left, one.getBoundingClientRect().right];
  const cells = query => all(query + " tr").map(row => [...row.cells].map(cell => cell.innerText));
  document.body.textContent = JSON.stringify({
    bars: Object.fromEntries(all(".name").map(name =>
      [name.innerText, all("i[data-phase=build]", name.parentNode).map(edges)[0]])),
    critical: all(".critical .name").map(name => name.innerText),
    curves: all("polygon").map(one => one.getBoundingClientRect().width),
    gpus: cells(".gpus"), packages: cells(".packages"),
    errors: all(".failure pre").map(one => one.innerText),
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};
</script>"""


def browse(chromium, path):
    """The document as Chromium has it after loading."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    argv = [chromium, *flags.split(), f"--user-data-dir={path}.profile", path.as_uri()]
    return subprocess.run(argv, capture_output=True, text=True, check=True, timeout=120).stdout


def test_the_report_of_an_ordinary_build_in_chromium(ground, program):
    chromium = program("chromium")
    ground.package("base", run=["sleep 0.6", *COPY])
    gate = {"supported": ["gfx1030"], "otherwise": "skip"}
    files = {"k.co": code_object("gfx1030")}
    ground.package("lib", files, run=["sleep 0.6", *COPY], depends=["base"], gpus=gate)
    ground.package("bad", {"text": f"{MARKUP}\n"}, run=['cat "$SRC_DIR/text"', "false"])
    ground.babs("-b", "--keep-going", "--gpus", "gfx1030,gfx1100", code=1)
    path = ground.work / "report.html"
    assert ground.json("report") == {"file": str(path)}

    document = browse(chromium, path)
    assert "<title>Build of r1: failed</title>" in document
    assert not re.search(r"<(script|img|link|iframe)|url\(|@import|https?://", document)

    write(ground.root, {"probe.html": PROBE % (420, html.escape(path.read_text()))})
    body = re.search(r"<body>(.*)</body>", browse(chromium, ground.root / "probe.html"), re.S)
    seen = json.loads(html.unescape(body[1]))
    assert seen["errors"] == [MARKUP]
    assert seen["critical"] == ["base", "lib"]
    base, lib = seen["bars"]["base"], seen["bars"]["lib"]
    assert base[0] + 4 < base[1] <= lib[0] < lib[1] - 4
    assert len(seen["curves"]) == 2 and min(seen["curves"]) > 50
    assert seen["gpus"] == [["Package", "gfx1030", "gfx1100"], ["lib", "1 file", "not supported"]]
    assert [(row[1], row[3]) for row in seen["packages"] if row[0] == "lib"] == [
        ("built", "first build")
    ]
    assert seen["overflow"] == 0


def test_the_report_is_of_the_last_run_that_built_something(ground):
    ground.package("one")
    assert ground.error("report")["code"] == "no-run"
    ground.babs("-b")
    write(ground.source("one"), {"file.txt": "edited\n"})
    assert ground.built() == {"one"}
    assert not ground.built()
    ground.babs("report", "--output", "pages/last.html")
    assert "the source was edited: file.txt" in (ground.work / "pages/last.html").read_text()
    assert ground.error("report", "--output", "pages/last.html/x")["code"] == "output"
