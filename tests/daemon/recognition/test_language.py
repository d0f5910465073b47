import numpy as np
import pytest

from penstream.daemon.recognition import wordlist
from penstream.daemon.recognition.language import prepare
from penstream.daemon.recognition.lexicon import read_lexicon
from penstream.daemon.recognition.spelling import to_symbols
from penstream.daemon.recognition.stored import recognize
from penstream.protocols.errors import PenstreamError
from penstream.protocols.reading import Hints
from penstream.tools.drawing import draw_text

CITIES = ("بيروت", "القاهرة", "دمشق", "أبو ظبي", "عمّان")


def read(text, **hints):
    return recognize(draw_text(text), prepare(Hints(**hints)))


def test_each_language_spells_the_same_ink_its_own_way():
    assert read("كتيب ١٢").text == "كتيب ١٢"
    assert read("كتيب ١٢", lang="fa").text == "کتیب ۱۲"
    assert to_symbols("یکی بی\u200cها") == "يكى بى\u200cها"


@pytest.mark.parametrize("text", ["مدرسة", "في", "على", "إلى", "أحمد", "لك", "لا", "سؤال", "هل؟", "٤٥٦ ٧٨٩٠"])
def test_what_persian_lacks_is_read(text):
    assert read(text).text == text


def test_a_number_reads_the_same_in_whichever_order_its_digits_were_written():
    assert recognize(draw_text("١٩٧٤")[::-1], prepare(Hints())).text == "١٩٧٤"


@pytest.mark.parametrize("entry", CITIES)
def test_an_entry_is_returned_as_listed(entry):
    reading = read(entry, lexicon=CITIES)
    assert (reading.text, reading.matched, reading.alternatives[0].text) == (entry, True, entry)
    assert "".join(each.text for each in reading.graphemes) == entry


def test_unlisted_ink_is_no_match_and_keeps_its_free_reading():
    reading = read("القاهر الجديد", lexicon=CITIES)
    assert (reading.text, reading.matched) == ("القاهر الجديد", False)
    assert reading.alternatives[0].text == "القاهرة" and reading.alternatives[0].confidence < 0.1


def test_a_long_entry_is_no_match_for_a_name_that_differs_in_one_letter():
    entries = ("محمد عبد الله حسن",)
    assert [read(f"محمد عبد الله {name}", lexicon=entries).matched for name in ("حسن", "حسين")] == [
        True,
        False,
    ]


def test_some_entry_is_best_however_little_the_ink():
    reading = read("ا", lexicon=("الاسكندرية الجديدة",))
    assert (reading.matched, reading.alternatives[0].text) == (False, "الاسكندرية الجديدة")


def test_a_lexicon_of_a_hundred_thousand():
    rng = np.random.default_rng(0)
    noise = ("".join(each) for each in rng.choice(list("ابتجدرسعفقلمنهوي"), (100_000, 7)))
    assert read("القاهرة", lexicon=(*noise, *CITIES)).text == "القاهرة"


def test_a_lexicon_as_people_save_it(tmp_path):
    path = tmp_path / "cities.txt"
    path.write_text("\ufeffبيروت\r\n\r\n  ﺩﻣﺸﻖ \r\nبَغْدَاد\r\n", encoding="utf-8", newline="")
    entries = read_lexicon(path)
    assert [read(text, lexicon=entries).text for text in ("بيروت", "دمشق", "بغداد")] == [
        "بيروت",
        "دمشق",
        "بَغْدَاد",
    ]

    for content, message in [
        (b"\n \n", "no entry"),
        ("بيروت".encode("cp1256"), "not UTF-8"),
        ("abc".encode("utf-16"), "not UTF-8"),
    ]:
        path.write_bytes(content)
        with pytest.raises(PenstreamError, match=message):
            read_lexicon(path)
    with pytest.raises(PenstreamError, match="no entry of the lexicon can be written"):
        prepare(Hints(lexicon=("東京",)))


def test_a_character_set_and_a_single_character():
    assert read("٢٠٢٧", charset="0123456789").text == "2027"
    assert set(read("كتاب", charset="بتا").text) <= set("بتا")
    assert read("ع", single=True).text == "ع"
    assert {len(each.text) for each in read("كتاب جديد", single=True).alternatives} == {1}
    with pytest.raises(PenstreamError, match="none of the characters"):
        prepare(Hints(charset="東"))


@pytest.mark.parametrize("hint", ["boost", "preceding"])
def test_boosted_and_preceding_words_gain(hint):
    def confidence(**hints):
        return dict(read("صثغول", **hints).alternatives).get("صثغول", 0)

    assert confidence(**{hint: ("صثغول",) if hint == "boost" else "قال صثغول "}) > confidence()


def test_a_damaged_or_unwritable_word_cache_is_no_obstacle(tmp_path, monkeypatch):
    load = wordlist.load_wordlist.__wrapped__
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    built = load("fa", "ابد")
    (cached,) = (tmp_path / "penstream").iterdir()
    cached.write_bytes(cached.read_bytes()[:-50])
    assert np.array_equal(load("fa", "ابد").words, built.words) and len(built.words) > 10

    monkeypatch.setenv("XDG_CACHE_HOME", str(cached))
    assert np.array_equal(load("fa", "ابد").words, built.words)


def test_a_stored_sample_is_one_entry_or_character_even_on_two_lines():
    strokes = draw_text("أبو") + [stroke + np.array([0, 0, 40, 0]) for stroke in draw_text("ظبي")]
    assert {each.text for each in recognize(strokes, prepare(Hints(lexicon=CITIES))).alternatives} <= set(
        CITIES
    )
    assert len(recognize(strokes, prepare(Hints(single=True))).text) == 1
