import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from penstream.daemon.alphabets.drawings import Example, drawing_of
from penstream.daemon.alphabets.pictures import picture_of_image
from penstream.daemon.alphabets.shapes import describe
from penstream.daemon.alphabets.store import Alphabet, editing
from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.segmenter import Segmenter
from penstream.daemon.recognition.stored import recognize
from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import read_ink
from penstream.protocols.ink import T_MS, XY
from penstream.protocols.reading import Hints
from penstream.tools.drawing import draw_text


def read(strokes, **hints):
    return recognize(strokes, prepare(Hints("signs", **hints)))


def live(strokes, chunk=1000):
    segmenter, outcomes = Segmenter(prepare(Hints("signs"))), []
    for number, stroke in enumerate(strokes):
        for start in range(0, len(stroke), chunk):
            outcomes += segmenter.draw(number, stroke[start : start + chunk])
            outcomes += filter(None, [segmenter.partial()])
        outcomes += [*segmenter.lift(), *filter(None, [segmenter.partial()])]
    return outcomes + segmenter.flush()


def said(outcomes):
    return [(each.kind, each.reading and each.reading.text) for each in outcomes if each.kind != "partial"]


def scan(strokes, pen_px=8, px_per_mm=20):
    image = Image.new("L", (40 * px_per_mm,) * 2, 235)
    canvas = ImageDraw.Draw(image)
    for points in (each[:, XY] * px_per_mm for each in strokes):
        canvas.line(points.ravel().tolist(), 90, pen_px, joint="curve")
        canvas.circle(points[0].tolist(), pen_px / 2, 90)
    return np.array(image)


def test_a_sign_is_read_whatever_the_order_direction_and_size_of_its_strokes(signs, write):
    for name in signs:
        backwards = [each[::-1] * [1, 3, 3, 1] for each in write(name)[::-1]]
        for strokes in (write(name), backwards):
            reading = read(strokes)
            assert reading.text == name and reading.confidence > 0.8
            assert reading.alternatives[0] == reading[:2] and len(reading.alternatives) == 5
            (grapheme,) = reading.graphemes
            assert grapheme.ranges == tuple((n, 0, len(each) - 1) for n, each in enumerate(strokes))


def test_ink_that_is_none_of_the_signs_has_little_confidence(signs):
    assert np.mean([read(draw_text(each)).confidence for each in ("مدرسة", "سلام", "كتاب", "٣")]) < 0.4


def test_a_dot_alone_tells_two_signs_apart():
    stem, dot = np.array([[5.0, 4], [5.2, 10]]), np.array([[5.0, 0]])
    alphabet = Alphabet(examples=[Example("l", [stem]), Example("i", [stem, dot])])
    match = alphabet.chosen().matcher(alphabet.learn())
    for lean in np.linspace(-0.15, 0.15, 7):
        slant = np.array([[1, 0], [lean, 1]])
        assert match([stem @ slant, dot @ slant + 0.4]).shares[0] > 0.9 < match([stem @ slant]).shares[1]


def test_hints_narrow_the_signs(signs, write):
    assert read(write("a"), lexicon=("a", "face", "other")).matched is True
    missed = read(write("A"), lexicon=("a", "face"))
    assert (missed.text, missed.matched) == ("A", False)
    assert {each.text for each in missed.alternatives} == {"a", "face"}
    assert [each.text for each in read(write("ಕಾ"), charset="Aa").alternatives] == ["a", "A"]
    assert read(write("ಕಾ"), boost=("a",)).confidence < read(write("ಕಾ")).confidence
    with pytest.raises(PenstreamError, match="allows no symbol"):
        read(write("a"), charset="z")


@pytest.mark.parametrize(("step_mm", "step_ms"), [(0, 5000), (22, 2300)], ids=["on one spot", "in a row"])
def test_live_signs_stay_whole_and_apart_however_they_are_cut(signs, write, step_mm, step_ms):
    names = [*signs, signs[-1]]
    strokes = [each for n, name in enumerate(names) for each in write(name, 50 + n, n * step_mm, n * step_ms)]
    for chunk in (7, 1000):
        outcomes = live(strokes, chunk)
        assert said(outcomes) == [("final", name) for name in names]
        assert {each.segment for each in outcomes if each.kind == "partial"} == set(range(len(names)))


def test_the_next_sign_ends_the_last_without_a_pause(signs, write):
    first = write("A")
    assert said(live(first + write("a", 5, 18, first[-1][-1, T_MS] + 100))) == [
        ("final", "A"),
        ("final", "a"),
    ]


def test_a_tap_is_no_sign_until_a_dot_is_taught(signs, write):
    tap = write("a")[0][:1]
    assert said(live([tap])) == [("cancel", None)]
    with editing("signs") as alphabet:
        alphabet.add([Example(".", drawing_of([tap]))])
    assert said(live([tap])) == [("final", ".")]


def test_a_pause_within_a_sign_is_mended(signs, write):
    ring, bar = write("a")
    ring[:, T_MS] += 9000
    assert said(live([bar, ring]))[1:] == [("revision", "a"), ("cancel", None)]


def test_a_word_and_a_sign_on_one_spot_do_not_mix(signs, write):
    segmenter, outcomes, number = Segmenter(prepare(Hints("signs"))), [], 0
    for lang, strokes in (("signs", write("A")), ("ar", draw_text("سلام")), ("signs", write("face"))):
        segmenter.configure(prepare(Hints(lang)))
        for stroke in strokes:
            outcomes += segmenter.draw(number := number + 1, stroke)
        outcomes += segmenter.flush()
    assert said(outcomes) == [("final", "A"), ("final", "سلام"), ("final", "face")]
    assert [each.separator for each in outcomes] == ["", " ", " "]


def test_images_teach_ink_and_ink_teaches_images(signs, write):
    symbols = prepare(Hints("signs")).symbols
    pictures = [
        picture_of_image(scan(write(name, 1), pen_px=4 + 3 * n), name) for n, name in enumerate(signs)
    ]
    assert [symbols.read_drawing(each).text for each in pictures] == signs
    with editing("signs") as alphabet:
        alphabet.examples = list(map(Example, signs, pictures))
    assert [read(write(name)).text for name in signs] == signs


def test_shade_noise_and_dust_change_little_and_are_no_symbol(write):
    rng, clean = np.random.default_rng(0), scan(write("face"))

    def photographed(page):
        page = page * np.linspace(0.55, 1, page.shape[1]) + rng.normal(0, 4, page.shape)
        page[30:32, 50:52] = page[700, 90] = 20
        return page.clip(0, 255).astype(np.uint8)

    assert describe(picture_of_image(clean, "")) @ describe(picture_of_image(photographed(clean), "")) > 0.97
    for blank in (np.full_like(clean, 235), photographed(np.full_like(clean, 235)), clean[:1, :1]):
        with pytest.raises(PenstreamError, match="page: the image is blank"):
            picture_of_image(blank, "page")


@given(
    st.lists(st.lists(st.tuples(*[st.floats(-1e5, 1e5)] * 2), min_size=1, max_size=9), min_size=1, max_size=5)
)
def test_any_ink_has_a_description(strokes):
    assert np.linalg.norm(describe([np.array(each) for each in strokes])) == pytest.approx(1, abs=1e-3)


def test_five_real_writers_teach_greek_to_read_others(shared):
    greek = [ink for ink in read_ink(shared / "ink/omniglot.test.jsonl.xz") if ink.text.startswith("Greek")]
    with editing("greek") as alphabet:
        alphabet.add(
            [Example(ink.text, drawing_of(ink.strokes)) for ink in greek if ink.writer <= "Greek/05"]
        )
    language = prepare(Hints("greek"))
    readings = [(ink.text, recognize(ink.strokes, language)) for ink in greek if ink.writer > "Greek/05"]
    right = np.mean([reading.text == text for text, reading in readings])
    assert right > 0.94 and abs(np.mean([reading.confidence for _, reading in readings]) - right) < 0.04
