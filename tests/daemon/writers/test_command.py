import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from penstream.protocols.ink import Ink


def answers(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def named(result):
    return [each["writer"] for each in answers(result)]


def contents(store):
    return {path.name: path.read_bytes() for path in store.folder.iterdir()}


@pytest.fixture
def image_files(tmp_path):
    def save(name, lines):
        paths = [tmp_path / f"{name}-{number}.png" for number in range(len(lines))]
        for path, grey in zip(paths, lines, strict=True):
            Image.fromarray(grey).save(path)
        return paths

    return save


def test_ink_is_named_whatever_its_labels_say(writer, ink_file, sentences):
    for name in ("ada", "bo"):
        assert writer("enroll", name, ink_file(sentences[name][:6])).exit_code == 0
    probes = [replace(sentences[name][8], writer="bo", text="bo") for name in ("ada", "bo", "cy")]
    found = answers(writer("identify", ink_file(probes), "--json"))
    assert [each["id"] for each in found] == [ink.id for ink in probes]
    assert [each["writer"] for each in found] == ["ada", "bo", None]
    best, second = found[0]["candidates"]
    assert (best["writer"], second["writer"]) == ("ada", "bo") and best["score"] > second["score"]
    assert writer("identify", ink_file(probes[2:])).stdout == f"{probes[2].id}\tunknown\n"

    assert writer("remove", "bo").exit_code == 0
    assert named(writer("identify", ink_file(probes), "--json")) == ["ada", None, None]
    assert [each["writer"] for each in answers(writer("list", "--json"))] == ["ada"]


def test_scans_are_named_however_they_were_saved(writer, image_files, scans, tmp_path):
    for name in ("ada", "bo"):
        assert writer("enroll", name, *image_files(name, scans[name][:6])).exit_code == 0
    grey = scans["ada"][6]
    line, turned = Image.fromarray(grey), Image.Exif()
    turned[0x0112] = 6
    line.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.JPG", exif=turned)
    line.convert("P").save(tmp_path / "palette.png")
    line.resize((line.width * 3, line.height * 3), Image.Resampling.BICUBIC).save(tmp_path / "fine.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * grey, 255 - grey])).save(tmp_path / "alpha.png")
    Image.fromarray((grey * np.linspace(0.5, 1, line.width)).astype(np.uint8)).save(tmp_path / "shadow.png")
    files = [tmp_path / f"{name}.png" for name in ("palette", "fine", "deep", "alpha", "shadow")]
    files += [tmp_path / "turned.JPG", *image_files("other", [scans["bo"][6], scans["cy"][6]])]
    assert named(writer("identify", *files, "--json")) == ["ada"] * 6 + ["bo", None]


@pytest.mark.parametrize("method", ["hmm", "wavelet", "chaincode"])
def test_a_papers_method_knows_what_it_enrolled(writer, ink_file, image_files, sentences, scans, method):
    pytest.importorskip("sklearn", reason="needs the papers extra")
    files = {name: [ink_file(sentences[name][:2])] for name in ("ada", "bo")}
    if method != "chaincode":
        files = {name: image_files(name, scans[name][1:3]) for name in files}
    for name in files:
        assert writer("enroll", name, *files[name], "--method", method).exit_code == 0
    everything = [*files["ada"], *files["bo"]]
    assert named(writer("identify", *everything, "--method", method, "--json")) == ["ada", "ada", "bo", "bo"]
    assert f"only for --method {method}" in writer("identify", *everything).stderr


def test_bad_input_is_named_and_leaves_the_store_as_it_was(writer, store, ink_file, loops, tmp_path):
    good = ink_file([Ink("loops", loops)])
    assert "too little writing to enrol" in writer("enroll", "ada", ink_file([Ink("a", loops[:1])])).stderr
    assert not store.folder.exists()
    assert "no writer is enrolled" in writer("identify", good).stderr
    writer("enroll", "ada", good)
    before = contents(store)

    paper = np.random.default_rng(0).normal(235, 4, (600, 800)).astype(np.uint8)
    Image.fromarray(paper).save(tmp_path / "blank.jpg")
    paper[::40] = 120
    Image.fromarray(paper).save(tmp_path / "ruled.png")
    Image.new("L", (1, 1)).save(tmp_path / "pixel.png")
    (tmp_path / "broken.png").write_bytes(b"\x89PNG")
    dots = ink_file([Ink("dots", [stroke[:1] for stroke in loops])])
    causes = {"broken.png": "not an image", "absent.jsonl": "No such file"}
    for name, cause in (causes | {"blank.jpg": "is blank", "pixel.png": "is blank"}).items():
        result = writer("enroll", "ada", ink_file([Ink("more", loops[:8])]), tmp_path / name)
        assert result.exit_code == 1 and name in result.stderr and cause in result.stderr
    for path in (dots, tmp_path / "ruled.png"):
        assert f"too little writing in {path}" in writer("enroll", "ada", path).stderr
    assert "too little writing in" in writer("identify", dots).stderr
    assert (
        "cannot read an image"
        in writer("enroll", "ada", tmp_path / "ruled.png", "--method", "chaincode").stderr
    )
    assert "name comes first" in writer("enroll", good, good).stderr
    assert "no writer named 'bo'" in writer("remove", "bo").stderr
    assert contents(store) == before


def test_every_sample_gets_its_line(writer, ink_file, loops):
    writer("enroll", "ada", ink_file([Ink("loops", loops)]))
    result = writer("identify", ink_file([Ink("dot", [loops[0][:1]]), Ink("loops", loops)]), "--json")
    assert answers(result)[0] == {"id": "dot", "writer": None, "candidates": []}
    assert named(result) == [None, "ada"] and "dot: too little writing" in result.stderr
