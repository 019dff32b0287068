import base64
import io
import re
import sys

import numpy as np
import pytest
from PIL import Image

from evaldsl.render import html, render
from tests.helpers import codes, run


@pytest.fixture
def photos(project):
    (folder := project / "photos").mkdir()
    Image.new("RGB", (400, 200), "red").save(folder / "a.png")
    Image.new("RGB", (8, 8)).save(project / "private.png")
    return folder


def page(*names, pattern="photos/{name}"):
    data = {"name": list(names), "k": [1] * len(names)}
    findings = run(f'images = "{pattern}"; rows(limit = 200)', data, judging=False)
    assert findings.verdict is None, findings.diagnostics
    return render(findings, "html")


def images(text):
    found = re.findall(r'src="data:image/jpeg;base64,([^"]+)"', text)
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]


def test_a_thumbnail_is_embedded(photos):
    (image,) = images(page("a", pattern="photos/{name}.png"))
    assert image.size == (128, 64) and image.getpixel((5, 5))[0] > 250
    assert len(images(page(str(photos / "a.png"), ".\\a.png"))) == 2


def test_sixteen_bits_keep_their_shades(photos):
    Image.fromarray(np.tile(np.arange(1000, 4200, 50, np.uint16), (8, 1))).save(photos / "x.png")
    (image,) = images(page("x.png"))
    assert 115 < image.getpixel((32, 4))[0] < 145


def test_no_cell_leaves_the_folder(photos):
    private = photos.parent / "private.png"
    (photos / "link.png").symlink_to(private)
    text = page("../private.png", "..\\private.png", str(private), "link.png")
    assert not images(text) and text.count("outside the folder") == 4
    assert not images(page("..", pattern="photos/{name}/private.png"))


def test_placeholders(photos):
    (photos / "cut.png").write_bytes((photos / "a.png").read_bytes()[:90])
    Image.new("1", (8000, 8000)).save(photos / "huge.png")
    text = page("cut.png", "huge.png", "<b>.png", "x" * 5000, None, "a.png")
    assert len(images(text)) == 1 and "<b>" not in text and text.count("not found") == 2
    assert all(each in text for each in ("damaged", "too large", "no file named"))


def test_the_page_stays_within_its_size(photos, monkeypatch):
    monkeypatch.setattr(html, "_MOST_BYTES", 40_000)
    text = page(*["a.png"] * 40)
    assert len(text.encode()) <= 40_000 and images(text) and "no room left" in text


def test_without_pillow(photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    assert "pip install Pillow" in page("a.png")


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        ("photos", "type"),
        ("{name}/{", "type"),
        ("s3://b/{name}", "type"),
        ("{nme}", "missing-column"),
    ],
)
def test_a_wrong_pattern(pattern, code):
    assert codes(run(f'images = "{pattern}"; n', {"name": ["a"]}, judging=False)) == [code]
