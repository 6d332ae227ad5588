"""inspect --html, in a real browser where there is one."""

from html.parser import HTMLParser

import pytest
from support.browser import CHROMIUM, Browser
from support.sketch import image, images, kernel, sketch

pytestmark = pytest.mark.xdist_group("browser")
EVIL = "</script><!--<script><img src=x onerror=\"document.title='hit'\">&amp;\u2028é"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("needs chromium")
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def page(cupack, tmp_path):
    def of(modules, **fields):
        tree = sketch(tmp_path / "tree", modules, **fields)
        assert cupack("inspect", tree, "--html", "page.html").stdout == ""
        return tmp_path / "page.html"

    return of


@pytest.fixture
def evil_page(page):
    modules = {"m": images("sm_80", kernel(EVIL, demangled=EVIL, spill_bytes=4))}
    return page(modules, description=EVIL, toolkit=EVIL)


def cells(browser, section):
    rows = f"[...document.querySelectorAll('#{section} tr')]"
    return browser(f"{rows}.map(row => [...row.cells].map(cell => cell.textContent))")


def test_names_add_no_markup_and_the_page_names_no_other_file(evil_page):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(evil_page.read_text())
    assert [tag for tag, _ in tags if tag in ("script", "img", "link")] == ["script"] * 2
    assert all("src" not in given and given.get("href", "#")[0] == "#" for _, given in tags)


def test_names_are_shown_as_they_are(browser, evil_page):
    browser.open(evil_page)
    assert cells(browser, "kernels")[1][0] == EVIL
    assert browser("document.querySelectorAll('header p')[1].textContent") == EVIL
    assert EVIL in browser("document.querySelector('#findings li').textContent")
    assert browser("document.title") == "demo-1.0"
    assert len(browser.seen("Network.requestWillBeSent")) == 1
    assert browser.seen("Log.entryAdded") == browser.seen("Runtime.exceptionThrown") == []


def test_sizes_and_coverage(browser, page):
    modules = {"a": images("sm_100"), "b": images("sm_120a compute_103", size=2500)}
    browser.open(page(modules))
    assert cells(browser, "sizes") == [
        ["Module", "Kind", "Total", "sm_100", "compute_103", "sm_120a"],
        ["b", "fatbin", "5.0 kB", "–", "2.5 kB", "2.5 kB"],
        ["a", "fatbin", "1.0 kB", "1.0 kB", "–", "–"],
        ["Total", "", "6.0 kB", "1.0 kB", "2.5 kB", "2.5 kB"],
    ]
    assert cells(browser, "coverage") == [
        ["Module", "10.0", "10.1", "10.3", "10.7", "11.0", "12.0", "12.1", "future"],
        ["a", "sm_100", "none", "sm_100", "sm_100", "none", "none", "none", "none"],
        ["b", "none", "none", "PTX 103", "PTX 103", "PTX 103", "sm_120a", "PTX 103", "PTX 103"],
    ]


def test_five_thousand_kernels_sort_and_filter_as_one_table(browser, page):
    kernels = [kernel(f"k{i}", 8, registers=(i * 7) % 5000) for i in range(5000)]
    browser.open(page({"m": [image("sm_80", *kernels), image("compute_90", kernel("k1", 8))]}))

    def column(number):
        return [row[number] for row in cells(browser, "kernels")[1:]]

    def click(heading):
        browser(f"document.querySelectorAll('#kernels th button')[{heading}].click()")

    def enter(control, value, event):
        browser(f"document.getElementById('{control}').value = '{value}'")
        browser(f"document.getElementById('{control}').dispatchEvent(new Event('{event}'))")

    assert browser("document.getElementById('count').textContent") == "200 of 5,001 rows"
    click(3)
    assert column(3)[:2] == ["4999", "4998"]
    click(3)
    browser("document.getElementById('more').click()")
    assert column(3) == [str(i) for i in range(400)]
    click(0)
    enter("filter", "K499", "input")
    assert column(0) == ["k499", *(f"k499{i}" for i in range(10))]
    enter("filter", "", "input")
    enter("target", "compute_90", "change")
    assert (column(0), column(3)) == (["k1"], ["–"])
