"""The manual's commands run as they stand, its links lead somewhere, and no page is hidden."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.real_parts import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def commands_in(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith(("roundproof ", "cd ", "echo "))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/auditors/audits.md",
        "docs/auditors/disputes.md",
        "docs/managers/mathematics.md",
        "docs/managers/controls.md",
    ],
)
@pytest.mark.slow
def test_the_commands_of_a_page_run(page, tmp_path):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "\n".join(line for line in commands_in(page) if "--serve" not in line)
    done = subprocess.run(
        ["bash", "-ex", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Verdict: verified" in done.stdout or "mathematics" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for target, _, anchor in re.findall(r"\]\((?!http)([^)#]*)(#([^)]*))?\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/[^)#]*\.md)\)", PAGES[0].read_text().partition("## Manual")[2])
    assert {ROOT / target for target in listed} == set(PAGES[1:])
