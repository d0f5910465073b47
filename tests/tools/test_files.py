"""`convert`, `show`, and the same from Python."""

import stat
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageColor

from penstream.protocols.ink import Ink
from penstream.tools.drawing import draw_text
from penstream.tools.files import convert, read_ink, recognize_file, show, write_ink
from penstream.tools.picture import COLOURS


@pytest.fixture
def note(tmp_path):
    write_ink(tmp_path / "note.jsonl", [Ink("<note>", draw_text("كتاب"))])
    return tmp_path / "note.jsonl"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("formats/myscript_1993.json", "1993"),
        ("formats/myscript_helloOneStroke.json", "hello"),
        ("formats/myscript_madrid.json", "madrid"),
        ("formats/ink.csv", "ink"),
        ("formats/nici_demo.dat", "abdomen"),
        ("pens/captures/evdev/remarkable2-hello.evtest", "hello"),
    ],
)
def test_real_files_are_read_right(shared, name, text):
    _, reading = next(recognize_file(shared / name, "en"))
    assert reading.text.lower() == text


def test_three_lines_of_python(note, tmp_path):
    convert(note, tmp_path / "note.inkml")
    [(ink, reading)] = recognize_file(tmp_path / "note.inkml", lexicon=["كتاب", "باب"])
    assert (ink.id, reading.text, reading.matched) == ("<note>", "كتاب", True)
    show(note, tmp_path / "note.png")
    colours = {colour for _, colour in Image.open(tmp_path / "note.png").getcolors(10**6)}
    assert colours & set(map(ImageColor.getrgb, COLOURS)) == set(map(ImageColor.getrgb, COLOURS[:4]))


def test_a_lexicon_may_be_the_name_of_a_file(note, tmp_path):
    (tmp_path / "words.txt").write_text("كتاب\nباب\n")
    [(_, reading)] = recognize_file(note, lexicon=str(tmp_path / "words.txt"))
    assert (reading.text, reading.matched) == ("كتاب", True)


def test_show_draws_the_reading_and_each_letter(cli, note, tmp_path):
    assert cli("show", note, "-o", tmp_path / "note.svg").returncode == 0
    texts = [each.text for each in ElementTree.parse(tmp_path / "note.svg").findall(".//{*}text")]
    assert texts == [*"كتاب", "<note>", "كتاب"]


def test_a_bad_file_stops_no_other_and_spoils_no_output(cli, note, tmp_path):
    bad, out = tmp_path / "bad.jsonl", tmp_path / "out.csv"
    bad.write_text(note.read_text() + note.read_text()[:99])
    assert cli("convert", bad, out).returncode == 1 and not out.exists()

    result = cli("convert", tmp_path / "absent.svc", note, note, out)
    assert result.returncode == 1 and "absent.svc: No such file" in result.stderr
    assert len(list(read_ink(out))) == 2 and stat.S_IMODE(out.stat().st_mode) == 0o600

    before = out.read_bytes()
    assert "bad.jsonl, line 2" in cli("convert", note, bad, out).stderr and out.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.jsonl", "note.jsonl", "out.csv"]
