"""A page gets the same verdict however it was saved."""

import pytest

from tests.support import canvas_page
from tests.support.saved_forms import FORMS


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("save", "declared"),
    [
        *(pytest.param(save, "utf-8", id=form) for form, save in FORMS.items()),
        pytest.param(str.encode, None, id="no-tag"),
        pytest.param(str.encode, "iso-8859-1", id="wrong-tag"),
        pytest.param(lambda text: text.encode() + b"<!-- \xe9 -->", None, id="stray-no-tag"),
        pytest.param(lambda text: text.encode() + b"<!-- \xe9 -->", "utf-8", id="stray"),
        pytest.param(lambda text: text.encode("cp1252"), "windows-1252", id="tag-1252"),
        pytest.param(lambda text: text.encode("mac-roman"), "macintosh", id="tag-macintosh"),
    ],
)
def test_a_page_is_accepted_in_every_form(save, declared, grade_page):
    script = '// one line\nconst café = "é"; if (café.normalize() === "\\u00e9") animate()'
    tag = f'<meta charset="{declared}">' if declared else ""
    assert grade_page(save(canvas_page(script, tag))).status == "accepted"
