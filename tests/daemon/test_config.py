import pytest

from penstream.daemon.config import default_config_path, load_config
from penstream.protocols.errors import PenstreamError

CLEAN = """lang = "fa"
lexicon = "names.txt"
[[pen]]
url = "neo+serial:///dev/rfcomm0"
name = "desk"
password = "0123"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *urls, **overrides):
        (tmp_path / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(tmp_path / "config.toml", urls, **overrides)

    return load


def test_paths_are_beside_the_file(load, tmp_path):
    config = load(CLEAN)
    assert (config.lang, config.lexicon) == ("fa", tmp_path / "names.txt")
    assert [(pen.name, pen.password) for pen in config.pens] == [("desk", "0123")]


def test_a_file_as_people_save_it_reads_the_same(load):
    untidy = (
        CLEAN.replace("lang", "Lang").replace('"fa"', '"FA"').replace("url", "URL").replace("[pen]", "[Pen]")
    )
    assert load("\ufeff" + untidy.replace("\n", "\r\n\r\n")) == load(CLEAN)


def test_the_command_line_wins_and_a_listed_pen_keeps_its_options(load):
    config = load(CLEAN, "neo+serial:///dev/rfcomm0", "neo+serial:///dev/rfcomm1", lang="en", lexicon=None)
    assert config.lang == "en" and config.lexicon.name == "names.txt"
    assert [(pen.name, pen.password) for pen in config.pens] == [("desk", "0123"), ("neo-rfcomm1", None)]


def test_no_file_is_needed():
    assert not default_config_path().exists()
    config = load_config()
    assert (config.lang, config.pens, config.tcp) == ("ar", [], None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lang = ", "is not TOML"),
        (b"lang = '\xff'", "UTF-8"),
        ("lnag = 'ar'", "lnag: unknown key"),
        ("pause_ms = 5", "pause_ms: Input should be greater than or equal to 100"),
        ("[pen]\nurl = 'neo+serial:///dev/a'", "pen: Input should be a valid list"),
        ("[[pen]]\nname = 'a'", "pen #1: a pen is a [[pen]] table with a url"),
        ("[[pen]]\nurl = 'quill://x'", "pen #1: 'quill://x' is not a pen URL"),
        ("[[pen]]\nurl = 'neo+serial:///dev/a'\n" * 2, "2 pens share the name 'neo-a'"),
        ("[tcp]\naddress = '0.0.0.0'\nport = 5570", "CURVE needs both"),
        ("[tcp]\naddress = '192.0.2.1'\nport = 5570\nkey = 'a'", "CURVE needs both"),
    ],
)
def test_a_bad_file_names_the_cause(load, text, cause):
    with pytest.raises(PenstreamError, match=r"config\.toml") as caught:
        load(text)
    assert cause in str(caught.value)


def test_an_error_never_repeats_a_password(load):
    with pytest.raises(PenstreamError) as caught:
        load(CLEAN + "rotation = 45")
    assert "rotation" in str(caught.value) and "0123" not in str(caught.value).partition("config.toml")[2]
