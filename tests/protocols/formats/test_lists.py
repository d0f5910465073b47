"""Word lists and indexes of examples, as people save them."""

import pytest

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.index import read_index
from penstream.protocols.formats.words import read_words


@pytest.fixture
def save(tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "دمشق\n\n Paris, Texas\t"),
        ("a.csv", '\ufeff\u200fﺩﻣﺸﻖ;\r\n;\r\n"Paris, Texas";\r\n'),
        ("a.csv", "sep=;\r\nدمشق\r\nParis, Texas\r\n"),
        ("a.tsv", '"دمشق"\t\nParis, Texas\t\n'),
    ],
)
def test_a_word_list_gives_its_entries(save, name, text):
    assert read_words(save(name, text)) == ("دمشق", "Paris, Texas")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "دمشق\t12\n", "line 1: it has several columns"),
        ("a.csv", "دمشق\nParis, Texas\n", "line 2: .* put quotes around one that holds a ','"),
        ("a.csv", 'دمشق\n"Paris\nTexas"\n', "line 2: a quote is not closed"),
        ("a.txt", "Paris".encode("utf-16-le").decode(), "line 1: it holds the control character"),
    ],
)
def test_a_word_list_is_refused_with_its_line(save, name, text, cause):
    with pytest.raises(PenstreamError, match=f"{name}, {cause}"):
        read_words(save(name, text))


@pytest.mark.parametrize(
    "text",
    [
        'file,text\nscans/1.png,ಕಾ\n2.png,"1,5"',
        "\ufeffMy signs\r\nText;File;\r\nಕಾ;scans\\1.png\r\n;\r\n1,5;2.png;\r\n",
        '"File name", "Label"\n"scans/1.png", "ಕಾ"\n"2.png", "1,5"\n',
        "label\timage\ttext\n0\tscans/1.png\tಕಾ\n1\t2.png\t1,5\n",
    ],
)
def test_an_index_gives_each_file_its_text(save, text):
    assert read_index(save("index.csv", text)) == [("scans/1.png", "ಕಾ"), ("2.png", "1,5")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,text\n1.png,1,5\n", ", line 2: the row has more cells"),
        ("file,text\n1.png\n", ", line 2: the row lacks a file or a text"),
        ("file,text,Text\n1.png,a,b\n", ", line 1: two columns are named text"),
        ("1.png,a\n2.png,b\n", ": it has no header"),
    ],
)
def test_an_index_is_refused_with_its_line(save, text, cause):
    with pytest.raises(PenstreamError, match=f"index.csv{cause}"):
        read_index(save("index.csv", text))
