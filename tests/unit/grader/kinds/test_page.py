"""Taking a page out of a model's whole reply."""

import pytest

from worldseal.grader.kinds.page import KIND

PAGE = "<!DOCTYPE html>\n<html><body><script>draw()</script></body></html>"
REPLIES = [
    f"Here:\n```html\n{PAGE}\n```\nEnjoy!",
    f"It has one <script> tag, and a <canvas>.\n\n```html\n{PAGE}\n```\nThe <script> is last.",
    f"<p>Here it is:</p>\n```html\n{PAGE}\n```",
    f"<script> tags hold all the code:\n```html\n{PAGE}\n```",
    f"The <html> element holds one <script> tag.\n{PAGE}\nThat <script> draws.",
    f"Run:\n```sh\nopen world.html\n```\nOr load\n```html\n<script src=x></script>\n```\n~~~\n{PAGE}\n~~~",
]


@pytest.mark.parametrize("reply", REPLIES)
@pytest.mark.parametrize(("name", "encoding"), [("a.md", "utf-8"), ("a.TXT", "utf-16")])
def test_a_reply_gives_its_page(reply, name, encoding, tmp_path):
    (tmp_path / name).write_text(reply, encoding)
    assert KIND.from_reply(reply).strip() == PAGE.encode()
    assert KIND.read(tmp_path / name).data == KIND.from_reply(reply)


@pytest.mark.parametrize(
    "page",
    [
        PAGE.encode("utf-16"),
        b"<iframe></iframe><script>frames[0].document.write('<body><canvas>')</script>",
        f"{PAGE}\r\n<!-- caf\xe9 -->\r\n".encode("cp1252"),
        f"<!doctype html><script>const help = `\n```html\n{PAGE}\n```\n`</script>".encode(),
    ],
)
def test_a_page_with_nothing_around_it_keeps_its_bytes(page):
    assert KIND.from_reply(page) == page


def test_an_html_file_is_never_taken_for_a_reply(tmp_path):
    (tmp_path / "a.html").write_text(REPLIES[0])
    assert KIND.read(tmp_path / "a.html").data == REPLIES[0].encode()


@pytest.mark.parametrize(
    "first", ['<p id="fps"></p>', "<h1>Cube</h1>", "<button id=go>Go</button>"]
)
@pytest.mark.parametrize(
    "before",
    ["", "One <script> draws on a <canvas>, with no <html> tag:\n\n", "<think>Hm.</think>\n"],
)
def test_a_page_with_no_doctype_keeps_its_first_element_and_no_prose(before, first):
    page = f"{first}\n<canvas></canvas>\n<script>draw()</script>"
    assert KIND.from_reply(before + page) == page.encode()


@pytest.mark.parametrize("page", ["<canvas id=c></canvas>\n<script>draw()</script>", PAGE])
def test_a_page_may_begin_in_the_middle_of_a_line(page):
    assert KIND.from_reply(f"One <script> is enough: {page}") == page.encode()
