"""What every page must get right, in a real browser."""

import re

from tests.support.npm import file_in_package

AXE = "axe-core@4.11.0", "39bed7d72308f6d620789c169d699bfd7e8da80f65b545821a6b2215c3e83107"
PHONE, DESK = {"width": 390, "height": 844}, {"width": 1280, "height": 900}
NAMES = {"Roundproof", "English", "Kafka", "roundproof", "audit", "Asia", "Macau"}

_OUT_OF_SIGHT = """() => [...document.querySelectorAll("html, body *")].filter(each =>
    each.checkVisibility() && !each.closest("thead, .skip, input, select, svg") &&
    (each.getBoundingClientRect().right > innerWidth + 1 ||
     (each.clientWidth && each.scrollWidth > each.clientWidth + 1 &&
      (each.matches("html") || getComputedStyle(each).overflowX !== "visible")))
).map(each => each.outerHTML.slice(0, 150))"""
_WORDS = """() => {
    const page = document.body.cloneNode(true);
    page.querySelectorAll("pre, code, datalist").forEach(each => each.remove());
    const said = ["aria-label", "placeholder", "title", "data-label"].flatMap(name =>
        [...page.querySelectorAll(`[${name}]`)].map(each => each.getAttribute(name)));
    const texts = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) said.push(texts.currentNode.data);
    return [document.title, ...said].join(" ");
}"""


def axe_source(folder):
    return file_in_package(*AXE, "axe.min.js", folder)


def violations(page, axe):
    """Of WCAG A and AA, and of axe's best practices."""
    page.evaluate(axe)
    found = page.evaluate("axe.run()")["violations"]
    return [(each["id"], [node["html"][:150] for node in each["nodes"][:3]]) for each in found]


def out_of_sight(page):
    """Whatever cannot be read without scrolling sideways."""
    return page.evaluate(_OUT_OF_SIGHT)


def english_in(page, data):
    """Words of a Chinese page that are neither commands, names nor `data`, the users' own text."""
    word = r"(?<![\w/:.-])[A-Za-z][a-z]{2,}(?:_[a-z]+)*(?![\w/:-])"
    theirs = NAMES | set(re.findall(r"[A-Za-z_]+", " ".join(data)))
    return sorted(set(re.findall(word, page.evaluate(_WORDS), re.ASCII)) - theirs)


def check_everywhere(page, url, axe, data=()):
    """On a desk in English and daylight, and on a phone in Chinese and the dark."""
    for language, size, scheme in ("en", DESK, "light"), ("zh", PHONE, "dark"):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.goto(f"{url}{'&' if '?' in url else '?'}lang={language}&zone=UTC")
        assert violations(page, axe) == [], page.url
        for page_size in {"en": (DESK, PHONE), "zh": (PHONE,)}[language]:
            page.set_viewport_size(page_size)
            assert out_of_sight(page) == [], (page.url, page_size)
    assert english_in(page, data) == [], page.url
