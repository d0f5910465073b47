import json
from xml.etree import ElementTree

import pytest

from penstream.protocols.ink import rotated
from penstream.tools.drawing import draw_text

WORDS = ["كتاب", "مدرسة", "سلام"]


def save(path, texts, labels=None, turn=0):
    samples = [
        {
            "id": f"<{i}>",
            "text": labels[i] if labels else "no part",
            "strokes": [
                {"x": list(each[:, 1]), "y": list(each[:, 2])} for each in rotated(draw_text(text), turn)
            ],
        }
        for i, text in enumerate(texts)
    ]
    path.write_text("\n".join(map(json.dumps, samples)))
    return path


def test_many_samples_come_out_in_order_with_the_promised_fields(cli, tmp_path):
    lines = cli("recognize", "--json", save(tmp_path / "ink.jsonl", WORDS * 70)).stdout.splitlines()
    results = list(map(json.loads, lines))
    assert [(each["id"], each["text"]) for each in results] == [
        (f"<{i}>", text) for i, text in enumerate(WORDS * 70)
    ]
    assert all(
        each["alternatives"][0] == {"text": each["text"], "confidence": each["confidence"]}
        for each in results
    )


def test_rotate_turns_clockwise(cli, tmp_path):
    assert (
        cli("recognize", "--rotate", "90", save(tmp_path / "ink.jsonl", WORDS, turn=-90)).stdout.split()
        == WORDS
    )


def test_no_match_is_explicit(cli, tmp_path):
    (tmp_path / "list.txt").write_text("كتاب\nبيروت\n")
    arguments = "recognize", save(tmp_path / "ink.jsonl", WORDS[:2]), "--lexicon", tmp_path / "list.txt"
    assert cli(*arguments).stdout == "كتاب\nمدرسة\t(no match)\n"
    assert [json.loads(line)["matched"] for line in cli(*arguments, "--json").stdout.splitlines()] == [
        True,
        False,
    ]


def test_a_bad_file_is_named_and_stops_no_other(cli, tmp_path):
    (tmp_path / "bad.jsonl").write_text('{"strokes": [{"x": [1, 2], "y": [1]}]}')
    files = tmp_path / "bad.jsonl", tmp_path / "missing.jsonl", save(tmp_path / "ink.jsonl", WORDS)
    result = cli("recognize", *files)
    assert (result.returncode, result.stdout.split()) == (1, WORDS)
    assert (
        "bad.jsonl" in result.stderr and "missing.jsonl" in result.stderr and "Traceback" not in result.stderr
    )


def test_eval_scores_and_draws_the_worst_with_their_labels_as_text(cli, tmp_path):
    ink = save(tmp_path / "ink.jsonl", WORDS, labels=["كتاب", "مدرسة", "<b>سلام"])
    report = json.loads(cli("eval", ink, "--json", "--worst", tmp_path / "worst.svg").stdout)
    assert (report["character_error"], report["right"]) == (pytest.approx(3 / 16), pytest.approx(2 / 3))
    captions = [each.text for each in ElementTree.parse(tmp_path / "worst.svg").findall("{*}text")]
    assert captions == ["<2>, label: <b>سلام", "read as: سلام"]
    assert "18.75%" in cli("eval", ink).stdout
