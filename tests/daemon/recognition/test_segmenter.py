import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from penstream.daemon.recognition.segmenter import Segmenter
from penstream.daemon.recognition.stored import recognize
from penstream.tools.drawing import draw_text

LINE = "كتب الطالب درسه في المدرسة"


class Desk:
    """A pen on a page. It keeps the outcomes, and the text that a subscriber would show."""

    def __init__(self, language, **options):
        self.segmenter, self.outcomes = Segmenter(language, **options), []
        self.strokes, self.now_ms = 0, 0.0

    def write(self, strokes, shift=(0, 0), pause_ms=150):
        start_ms = self.now_ms + pause_ms - strokes[0][0, 0]
        for stroke in strokes:
            stroke = stroke + np.array([start_ms, *shift, 0])
            self.outcomes += self.segmenter.draw(self.strokes, stroke) + self.segmenter.lift()
            self.strokes, self.now_ms = self.strokes + 1, stroke[-1, 0]
        return self

    def flush(self):
        self.outcomes += self.segmenter.flush()
        return self

    @property
    def kinds(self):
        return [each.kind for each in self.outcomes]

    @property
    def text(self):
        latest = {each.segment: each for each in self.outcomes}.values()
        return "".join(
            each.separator + each.reading.text for each in latest if each.reading and each.reading.text
        )


def zigzag_over(strokes):
    ink = np.concatenate(strokes)[:, 1:3]
    (left, top), (right, bottom), along = ink.min(0), ink.max(0), np.linspace(0, 1, 120)
    x, y = left + (right - left) * np.abs(along * 8 % 2 - 1), top + (bottom - top) * (0.2 + 0.6 * along)
    return [np.column_stack([along * 1200, x, y, along * 0 + 0.5])]


def play(language, strokes, rng):
    segmenter, outcomes = Segmenter(language), []
    for number, stroke in enumerate(strokes):
        cuts = np.unique(rng.integers(0, len(stroke), rng.choice([0, 3, 200]))) if rng else []
        for read in np.split(stroke, cuts):
            outcomes += segmenter.draw(number, read)
            if rng and rng.random() < 0.5 and (partial := segmenter.partial()):
                outcomes.append(partial)
        outcomes += segmenter.lift()
    return outcomes + segmenter.flush()


@given(st.integers(0, 2**32), st.booleans())
def test_finals_do_not_depend_on_reads_or_partials(arabic, doodle, seed, is_writing):
    strokes = draw_text(LINE, seed) if is_writing else doodle(seed, 14)
    whole, cut = play(arabic, strokes, None), play(arabic, strokes, np.random.default_rng(seed))
    assert [each for each in cut if each.kind != "partial"] == whole

    ends = [each.segment for each in cut if each.kind in ("final", "cancel")]
    assert ends == list(range(len(ends)))
    for i, each in enumerate(cut):
        ended = any(other.segment == each.segment and other.kind in ("final", "cancel") for other in cut[:i])
        assert ended == (each.kind == "revision") and each.segment in ends


def test_partials_come_while_the_pen_is_down(arabic):
    segmenter, texts = Segmenter(arabic), []
    for sample in draw_text("سلسل")[0]:
        segmenter.draw(0, sample[None])
        texts += [each.reading.text for each in [segmenter.partial()] if each]
    assert len(texts) >= 3 and all(map(str.__ne__, texts, texts[1:]))
    assert segmenter.partial() is None


def test_words_become_final_as_the_pen_moves_on(arabic):
    desk = Desk(arabic).write(draw_text(LINE))
    assert desk.text.startswith("كتب الطالب") and desk.segmenter.is_open
    desk.write(draw_text("صباح الخير"), shift=(110, 26)).flush()
    assert desk.text == LINE + "\nصباح الخير"


def test_a_pause_ends_the_segment_by_sample_time(arabic):
    desk = Desk(arabic).write(draw_text("سلام"), shift=(40, 0))
    assert desk.kinds == []
    desk.write(draw_text("عليكم")[:1], pause_ms=1000)
    assert (desk.kinds, desk.text) == (["final"], "سلام")


@pytest.mark.parametrize("pause_ms", [150, 3000])
def test_a_late_dot_revises_its_word(arabic, pause_ms):
    body, dot, *rest = draw_text("جمل في الصحراء الواسعة")
    desk = Desk(arabic).write([body, *rest])
    assert desk.text.startswith("حمل")
    desk.write([dot], pause_ms=pause_ms).flush()
    assert "revision" in desk.kinds
    assert desk.text == "جمل في الصحراء الواسعة"


def test_ink_after_a_pause_within_a_word_reopens_it(arabic):
    strokes = draw_text("مدرسة")
    desk = Desk(arabic).write(strokes[:2]).write(strokes[2:], pause_ms=3000).flush()
    assert (desk.kinds, desk.text) == (["final", "revision", "cancel"], "مدرسة")


def test_words_written_on_one_spot_stay_apart(arabic):
    desk = Desk(arabic)
    for word in ("المدرسة", "الى", "كتاب", "ارض"):
        desk.write(draw_text(word), pause_ms=3000)
    assert desk.flush().kinds == ["final"] * 4
    assert desk.text.split()[::2] == ["المدرسة", "كتاب"]


def test_scribbling_out_cancels_an_open_word_and_deletes_a_final_one(arabic):
    word = draw_text("كتاب")
    assert Desk(arabic).write(word).write(zigzag_over(word)).flush().kinds == ["cancel"]

    desk = Desk(arabic).write(word, shift=(50, 0)).write(draw_text("جديد"), pause_ms=2000)
    desk.write(zigzag_over(word), shift=(50, 0), pause_ms=2000).flush()
    assert desk.text.strip() == "جديد"


def test_ink_never_revises_a_segment_with_another_tag(arabic):
    body, dot = draw_text("جمل")
    desk = Desk(arabic, tag="public").write([body]).flush()
    desk.segmenter.configure(arabic, "private")
    desk.write([dot], pause_ms=2000).write(zigzag_over([body])).flush()
    assert "revision" not in desk.kinds
    assert [each.tag for each in desk.outcomes][:2] == ["public", "private"]


def test_clear_forgets_and_a_new_page_begins_a_line(arabic):
    body, dot = draw_text("جمل")
    desk = Desk(arabic).write([body]).flush()
    desk.segmenter.clear()
    assert "revision" not in desk.write([dot], pause_ms=2000).flush().kinds

    desk = Desk(arabic).write(draw_text("سلام"))
    desk.outcomes += desk.segmenter.turn_page("2")
    desk.write(draw_text("كتاب")).flush()
    assert (desk.text, [each.page for each in desk.outcomes]) == ("سلام\nكتاب", [None, "2"])


def test_a_pen_that_never_lifts_still_gives_finals(arabic):
    t = np.arange(60_000.0)
    stroke = np.column_stack([10 * t, -t / 20, 4 * np.sin(t / 5), t * 0])
    outcomes = Segmenter(arabic).draw(7, stroke)
    assert len(outcomes) >= 3
    assert all(outcome.last_ms - outcome.first_ms < 170_000 for outcome in outcomes)


def test_every_sample_belongs_to_exactly_one_letter(arabic):
    strokes = draw_text(LINE)
    reading = recognize(strokes, arabic)
    assert "".join(each.text for each in reading.graphemes) == reading.text == LINE
    points = [
        (stroke, i)
        for each in reading.graphemes
        for stroke, first, last in each.ranges
        for i in range(first, last + 1)
    ]
    assert sorted(points) == [
        (number, i) for number, stroke in enumerate(strokes) for i in range(len(stroke))
    ]
    centres = [each.box[0] + each.box[2] for each in reading.graphemes]
    assert centres == sorted(centres, reverse=True)


def test_no_ink_reads_as_nothing(arabic):
    assert recognize([], arabic).text == ""
