import csv
import json
import signal
import subprocess
import zipfile

import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps

from penstream.daemon.alphabets.drawings import drawing_of, picture_of
from penstream.protocols.formats import write_ink
from penstream.protocols.ink import Ink
from penstream.tools.cli.main import main
from penstream.tools.client import Refused
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.rig import PENSTREAM, Daemon


def run(*args, fails=False):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.stderr if fails else result.stdout


@pytest.fixture
def save(write, tmp_path):
    def save(name, sign, seed=0, label=True):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".jsonl":
            write_ink(path, [Ink("one", write(sign, seed), sign if label is True else label)])
        else:
            ImageOps.invert(
                ImageOps.expand(Image.fromarray(picture_of(drawing_of(write(sign, seed)))), 9)
            ).save(path)
        return path

    return save


def test_an_alphabet_is_taught_added_to_used_and_removed(save, tmp_path, folder):
    for name, sign in (
        ("in/go back/1.png", "go back"),
        ("in/go back/2.JPG", "go back"),
        ("in/face (2).bmp", "face"),
    ):
        save(name, sign)
    (tmp_path / "in/face").mkdir()
    for litter in ("in/face/._1.png", "in/Thumbs.db"):
        (tmp_path / litter).write_text("litter")
    run("teach", "add", "signs", tmp_path / "in", save("upper.jsonl", "A"))
    run("teach", "add", "signs", save("bare.jsonl", "a", label=None), "--symbol", "a")
    assert run("teach", "list") == "signs: 4 symbols, 5 examples, method shapes\n"
    assert run("teach", "list", "signs") == "1\tA\n1\ta\n1\tface\n2\tgo back\n"

    assert run("recognize", save("x.jsonl", "face", 7), "--lang", "signs") == "face\n"
    assert run("recognize", save("x.png", "A", 7), save("y.png", "a", 7), "--lang", "signs") == "A\na\n"
    files = save("right.jsonl", "a", 7), save("other-case.jsonl", "a", 7, label="A")
    assert json.loads(run("eval", *files, "--lang", "signs", "--json"))["right"] == 0.5

    assert "3 symbols" in run("teach", "remove", "signs", "face")
    run("teach", "remove", "signs")
    assert not list(folder.iterdir())
    assert "there are ar, fa, en" in run("recognize", files[0], "--lang", "signs", fails=True)


def test_an_index_from_a_spreadsheet_labels_the_images(save, tmp_path):
    save("in/scans/1.png", "a"), save("in/2.png", "A")
    (tmp_path / "in/Index.CSV").write_bytes(
        "\ufeffMy signs\r\nText;File\r\nಕಾ;scans\\1.png\r\n;\r\n1,5;2.png\r\n".encode()
    )
    run("teach", "add", "signs", tmp_path / "in")
    assert run("teach", "list", "signs") == "1\t1,5\n1\tಕಾ\n"


def test_the_symbols_that_file_names_gave_are_shown(save, tmp_path):
    save("in/1.png", "a"), save("in/2.png", "A")
    result = CliRunner().invoke(main, ["teach", "add", "signs", str(tmp_path / "in")])
    assert result.stderr == "New symbols: 1, 2\n"


def test_bad_input_is_named_and_changes_nothing(signs, save, tmp_path, folder):
    before, good = (folder / "signs.alphabet").read_bytes(), save("new.png", "a")
    Image.new("L", (50, 50), 250).save(tmp_path / "blank.png")
    (tmp_path / "cut.png").write_bytes(good.read_bytes()[:70])
    (tmp_path / "empty").mkdir()
    for cause, args in {
        "blank.png: the image is blank": ["add", "signs", good, tmp_path / "blank.png"],
        "cut.png: the image is damaged": ["add", "signs", good, tmp_path / "cut.png"],
        "has no label": ["add", "signs", save("bare.jsonl", "a", label=None)],
        "holds no image": ["add", "signs", tmp_path / "empty"],
        "'ar' cannot name": ["add", "ar", good],
        "'../up' cannot name": ["add", "../up", good],
        "goes with --method lbg": ["add", "signs", good, "--codebook", "8"],
        "this method needs|the pen's path": ["add", "signs", good, "--method", "chaincode"],
        "has no symbol 'z'": ["remove", "signs", "a", "z"],
    }.items():
        error = run("teach", *args, fails=True)
        assert any(each in error for each in cause.split("|"))
    assert [each.read_bytes() for each in folder.iterdir()] == [before]


def test_the_method_is_changed_and_kept(signs, save):
    pytest.importorskip("skimage", reason="needs the papers extra")
    run("teach", "add", "signs", "--method", "lbg", "--operator", "canny")
    assert "method lbg canny 64; 1 new" in run("teach", "add", "signs", save("a.png", "a"))


def test_the_table_is_exported(save, tmp_path):
    run(
        "teach",
        "table",
        save("a.jsonl", "ಕಾ"),
        "-o",
        tmp_path / "t.csv",
        "--points",
        "128",
        "--order",
        "xxyy",
    )
    header, row = csv.reader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines())
    assert (header[127:129], len(row), row[-1]) == (["x128", "y1"], 258, "ಕಾ")


def test_signs_are_taught_with_a_pen_in_private_and_then_read(write):
    with PtyPen(NeoEmulator()) as pen, Daemon({"neo": pen.url}, pause_ms=30_000) as daemon:
        pen.wait_for_host()
        command = [*PENSTREAM, "teach", "live", "signs", "A", "go back", "face", "--examples", "2"]
        options = ["--socket-dir", daemon.socket_dir, "--pause-ms", "20000"]
        with (
            daemon.subscribe(ink=True) as client,
            subprocess.Popen([*command, *options], stdout=subprocess.PIPE, text=True) as teacher,
        ):
            with pytest.raises(Refused, match="lang"):
                client.lease(lang="signs")
            assert "A" in teacher.stdout.readline()
            for turn, name in enumerate(["A", "A", "go back", "go back", "face"]):
                client.feed("screen", write(name, turn, start_ms=turn * 25_000))
            while "face" not in teacher.stdout.readline():
                assert teacher.poll() is None
            teacher.send_signal(signal.SIGINT)
            assert "2 symbols, 4 examples" in teacher.stdout.read() and teacher.wait() == 0

            client.request("clear")
            assert "signs" in client.request("describe")["languages"]
            client.lease(lang="signs")
            pen.play(write("go back"), speed=5)
            client.wait_for("partial", text="go back", lang="signs")
            client.request("flush")
            assert client.wait_for("final")["graphemes"][0]["text"] == "go back"
            assert not [each for each in client.events if each["kind"] == "ink" and each["pen"] == "screen"]


def test_an_experiment_runs_on_a_small_set_and_a_missing_set_is_named(save, tmp_path):
    assert "chars74k_kannada.zip: No such file" in run("reproduce", "kannada", tmp_path, fails=True)
    assert "omniglot" in run("reproduce", "other", tmp_path, fails=True)
    (tmp_path / "images").mkdir()
    with zipfile.ZipFile(tmp_path / "images/chars74k_kannada.zip", "w") as archive:
        rows = [
            (f"{sign}{writer}.png", sign, str(writer), sign) for sign in ("face", "A") for writer in range(9)
        ]
        for name, sign, writer, _ in rows:
            archive.write(save(name, sign, int(writer)), name)
        archive.writestr("index.csv", "\n".join(["file,text,writer,consonant", *map(",".join, rows)]))
    first = json.loads(run("reproduce", "kannada", tmp_path, "--json").splitlines()[0])
    assert (first["name"], first["samples"], first["value"]) == ("2 syllables", 12, 1)
