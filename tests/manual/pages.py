"""Finds the code in a page of the manual: every block, and every span of inline code."""

import re
import textwrap
from dataclasses import dataclass

FENCED = r"^ *```(?P<language>[^\n]*)\n(?P<fenced>.*?)^ *```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}[^\n]*\n)+)"
INLINE = r"`(?P<inline>[^`]+)`"


@dataclass
class Snippet:
    place: str
    language: str  # "inline" for a span; an indented block is "sh"
    code: str


def snippets_of(page):
    text = page.read_text()
    for match in re.finditer(f"{FENCED}|{INDENTED}|{INLINE}", text, re.DOTALL | re.MULTILINE):
        line = text.count("\n", 0, match.start()) + 1
        place = f"{page.name}:{line}"
        if match["inline"]:
            yield Snippet(place, "inline", " ".join(match["inline"].replace("\\|", "|").split()))
        elif match["indented"]:
            yield Snippet(place, "sh", textwrap.dedent(match["indented"]))
        else:
            yield Snippet(place, match["language"], textwrap.dedent(match["fenced"]))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links_of(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            yield f"{path}#{anchor}"
