"""The report in a real browser, for a small, a large and a parametric model."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

MARKUP = "</script><script>alert(1)</script>"
SMALL = f"""digraph {{
s0 [label="idle"]; s1 [label="{MARKUP}"]; s2 [label="lost"];
s0 -> s1 [label="send:0.5"]; s0 -> s0 [label="send:0.5"]; s0 -> s0 [label="wait:1"];
s1 -> s0 [label="send:1"]; s1 -> s2 [label="wait:0.5"]; s1 -> s0 [label="wait:0.5"];
__start0 -> s0;
}}"""
LARGE = """mdp
module grid
  x : [0..19]; y : [0..14];
  [east] x<19 -> 0.9:(x'=x+1) + 0.1:(x'=0);
  [north] y<14 -> 0.8:(y'=y+1) + 0.2:(y'=0);
endmodule
label "corner" = x=19 & y=14;
"""
PARAMETRIC = """mdp
const double p; const double q;
module link
  s : [0..3];
  [send] s=0 -> p:(s'=1) + 1-p:(s'=2);
  [retry] s=1 -> q:(s'=3) + 1-q:(s'=2);
endmodule
label "lost" = s=3;
"""
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def write_reports(assay, folder):
    for name, text in {"small.dot": SMALL, "large.prism": LARGE, "link.prism": PARAMETRIC}.items():
        (folder / name).write_text(text)
    commands = {
        "small": ["verify", "--simulate", "small.dot", "-p", 'P<=0.1 [ F<=2 "lost" ]'],
        "large": ["check", "large.prism", "-p", 'Pmax=? [ F<=40 "corner" ]'],
        "parametric": [
            "verify",
            "--model",
            "link.prism",
            "--simulate",
            "link.prism",
            "--truth",
            "p=0.3,q=0.2",
            "-p",
            'P<=0.2 [ F "lost" ]',
        ],
    }
    for name, words in commands.items():
        # The page must not need Graphviz.
        assay.json(*words, "--report", f"{name}.html", cwd=folder, env={"PATH": ""})


@pytest.fixture(scope="module")
def seen(assay, tmp_path_factory):
    browser = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    folder = tmp_path_factory.mktemp("reports")
    write_reports(assay, folder)
    frames = ""
    for name, search in {"small": "ALERT", "large": "corner", "parametric": "lost"}.items():
        report = html.escape((folder / f"{name}.html").read_text())
        frames += f'<iframe name="{name}" data-search="{search}" width="1100" srcdoc="{report}"></iframe>'
    probe = Path(__file__).with_name("probe.js").read_text()
    (folder / "all.html").write_text(f'<meta charset="utf-8">{frames}<script>{probe}</script>')
    command = [browser, "--headless", *QUIET, f"--user-data-dir={folder / 'profile'}"]
    command += ["--no-sandbox"] if os.geteuid() == 0 else []
    command += ["--dump-dom", (folder / "all.html").as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, timeout=200, check=True).stdout
    return json.loads(unquote(re.search("<body>(.*)</body>", page)[1]))


@pytest.mark.parametrize("name", ["small", "large", "parametric"])
def test_the_graph_can_be_zoomed_and_searched(seen, name):
    page = seen[name]
    assert (page["links"], page["overflows"], page["overlaps"]) == (0, False, 0)
    assert page["zoom"] == pytest.approx(1.5)
    assert page["found_is_legible"]


def test_the_verdict_comes_first_and_markup_stays_text(seen):
    page = seen["small"]
    assert page["headline"].startswith("The requirement is not met")
    assert (page["scripts"], page["found"]) == (1, MARKUP)
    assert MARKUP in page["text"]
    assert """-p 'P<=0.1 [ F<=2 "lost" ]'""" in page["text"]


def test_a_large_model_is_shown_whole_with_the_strategys_path(seen):
    assert (seen["large"]["states"], seen["large"]["marked"]) == (300, 19 + 14)


def test_blanks_among_the_regions_are_explained_only_where_they_show(assay, tmp_path):
    def has_caption(model, *words):
        (tmp_path / "m.prism").write_text(model)
        assay.json(
            "regions", "m.prism", "-p", 'P<=0.2 [ F "lost" ]', "--report", "r.html", *words, cwd=tmp_path
        )
        return "Where it is blank" in (tmp_path / "r.html").read_text()

    assert not has_caption(PARAMETRIC, "--precision", 0.00005)
    assert has_caption(PARAMETRIC.replace("1-p:(s'=2)", "q:(s'=2) + 1-p-q:true"))


def test_the_posterior_is_drawn(seen):
    assert seen["parametric"]["charts"] >= 3
    assert seen["parametric"]["dots"] > 100
