"""Which pictures share a file."""

from worldseal.sandbox.picture_files import PictureFiles


def test_a_picture_that_may_be_cited_is_named_for_its_own_instant():
    pictures = PictureFiles()
    views = {"scene": b"still", "visitor": b"still", "hud": b"empty"}
    first, second = pictures.add("early", views), pictures.add("late", views)
    assert first == {"scene": "early.png", "visitor": "early.png", "hud": "early.hud.png"}
    assert second == {"scene": "late.png", "visitor": "late.png", "hud": "early.hud.png"}
    assert pictures.files == {
        "early.png": b"still",
        "late.png": b"still",
        "early.hud.png": b"empty",
    }
