"""Small files whose right values are known, and files as other programs have written them."""

import gzip
import json
import textwrap

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats import read_ink, write_ink
from penstream.protocols.ink import XY, Ink

# Two strokes, in mm. The taller is of the nominal height, so files without units give the same.
POINTS = [[[1, 0], [2, 4], [2.5, 8]], [[5, 1], [6, 3]]]
CSV = "stroke,x,y\n0,1,0\n0,2,4\n0,2.5,8\n1,5,1\n1,6,3\n"
INK = '<ink xmlns="http://www.w3.org/2003/InkML">{}</ink>'
EVENTS = [
    (0, 10_000 * (3 * stroke + number), *event)
    for stroke, points in enumerate(POINTS)
    for number, point in enumerate([*points, None])
    for event in [
        *([(1, 320, 1), (3, 0, 100 + int(point[0] * 200)), (3, 1, point[1] * 50)] if point else []),
        (1, 330, int(bool(point))),
        (0, 0, 0),
    ]
]
PAD = {"evdev": {"codes": {1: [256]}}, "events": [{"evdev": [[0, 0, 1, 256, 1], [0, 0, 0, 0, 0]]}]}
TABLET = {
    "evdev": {"codes": {1: [320, 330]}, "absinfo": {0: [100, 9000, 0, 0, 200], 1: [0, 900, 0, 0, 50]}},
    "events": [{"hid": {"time": [0, 0]}}, {"evdev": [list(event) for event in EVENTS]}],
}
EVTEST = (
    """Input driver version is 1.0.1
Supported events:
  Event type 3 (EV_ABS)
    Event code 0 (ABS_X)
      Min      100
      Max     9000
      Resolution     200
    Event code 1 (ABS_Y)
      Max      900
      Resolution      50
"""
) + "".join(
    f"Event: time {seconds}.{microseconds:06}, "
    + (f"type {kind} (EV), code {code} (CODE), value {value}\n" if kind else "----- SYN_REPORT -----\n")
    for seconds, microseconds, kind, code, value in EVENTS
)
SAME_INK = {
    "clean.csv": CSV,
    "excel.csv": "\ufeffx and y;;\r\n\r\nY;Stroke;X\r\n0;0;1\r\n4;0;2\r\n;;\r\n8;0;2,5\r\n1;1;5\r\n3;1;6\r\n",
    "quoted.csv": 'id,"Pos X", PosY, stroke_id\n1,1,0,a\n2,2,4,a\n3,"2,5",8,a\n4,5,1,b\n5,6,3,b',
    "hover.tsv": "x (cm)\ty (cm)\tPenDown\n"
    ".1\t0\tTRUE\n.2\t.4\t1\n.25\t.8\t1\n9\t9\tFALSE\n.5\t.1\t1\n.6\t.3\t1\n",
    "pressure.txt": "x y p\n1 0 9\n2 4 9\n2.5 8 9\n3 3 0\n5 1 9\n6 3 9\n",
    "gaps.csv": "time,x,y\n0,1,0\n0.01,2,4\n0.02,2.5,8\n0.3,5,1\n0.31,6,3\n",
    "eraser.csv": "stroke,x,y,tool\n0,1,0,\n0,2,4,\n0,2.5,8,\n2,9,9,Eraser\n1,5,1,pen\n1,6,3,pen\n",
    "grouped.csv": "stroke;x;y;t\n0;1;0;1.000,5\n0;2;4;1 010\n0;2,5;8;1.020,5\n1;5;1;2000\n1;6;3;2010\n",
    "fixed.tsv": "stroke\tx\ty\n0\t1,000\t0,000\n0\t2,000\t4,000\n0\t2,500\t8,000\n"
    "1\t5,000\t1,000\n1\t6,000\t3,000\n",
    "arrays.json": json.dumps(POINTS, indent=1),
    "objects.json": json.dumps([[{"X": x, "Y": y} for x, y in stroke] for stroke in POINTS]),
    "groups.json": json.dumps(
        {
            "strokeGroups": [
                {"strokes": [dict(zip("xy", zip(*stroke, strict=True), strict=True)) for stroke in POINTS]},
                {"strokes": [{"x": [1], "y": [99], "pointerType": "ERASER"}]},
            ]
        }
    ),
    "up.svc": "6\n"
    "1 0 0 1 0 0 5\n2 -4 7 1 0 0 5\n2.5 -8 14 1 0 0 5\n9 9 21 0 0 0 0\n5 -1 28 1 0 0 5\n6 -3 35 1 0 0 5\n",
    "ranges.dat": """.VERSION 1.0
.COORD Y X\n.X_POINTS_PER_MM 2\n.Y_POINTS_PER_INCH 254\n.HIERARCHY WORD CHARACTER
.SEGMENT CHARACTER 0 OK "a"\n.SEGMENT WORD 0:1-2:1 OK "ab"
.PEN_DOWN\n9 9\n0 2\n-40 4\n-80 5\n.PEN_UP\n.PEN_UP\n7 7\n.PEN_DOWN -10 10\n-30 12\n9 9\n""",
    "plain.inkml": INK.format("<trace>1 0, 2 4, 2.5 8</trace><trace>5 1,6 3</trace>"),
    "differences.inkml": INK.format("""<trace>1 0,'1'4,"-.5*</trace><trace>5 1,!#6'2</trace>"""),
    "contexts.inkml": INK.format("""<definitions><context xml:id="c"><inkSource><traceFormat>
<channel name="Y" orientation="-ve"/><channel name="X"/></traceFormat><channelProperties>
<channelProperty channel="X" name="resolution" value="20" units="1/cm"/>
<channelProperty channel="Y" name="resolution" value="254" units="1/in"/></channelProperties>
</inkSource></context>
<brush xml:id="b"><brushProperty name="rasterOp" value="maskPen"/></brush><brush xml:id="d" brushRef="#b"/>
<trace xml:id="t" contextRef="#c">9 9, -10 10, -30 12</trace></definitions>
<traceGroup contextRef="#c"><trace>0 2,-40 4,-80 5</trace><trace brushRef="#d">9 9</trace>
<trace type="penUp">9 9</trace></traceGroup><traceView traceDataRef="#t" from="2"/>"""),
    "notes.xopp": gzip.compress(
        (
            '<?xml version="1.0"?><xournal><page/><page><layer>'
            + "".join(
                f'<stroke tool="{tool}">{" ".join(map(str, np.ravel(stroke) * 72 / 25.4))}</stroke>'
                for tool in ("highlighter", "pen", "eraser")
                for stroke in POINTS
            )
            + "</layer></page></xournal>"
        ).encode()
    ),
    "pen.evemu": "A: 00 100 9000 0 0 200\nA: 01 0 900 0 0 50\n"
    + "".join("E: {}.{:06} {:04x} {:04x} {:04}\n".format(*event) for event in EVENTS)
    + "E: 0.09",
    "pen.evtest": EVTEST,
    "unbroken.evtest": EVTEST.replace(" ", "\xa0"),
    "unindented.txt": "\n\n".join(map(str.strip, EVTEST.splitlines())) + "\n",
    "indented.evtest": textwrap.indent(EVTEST, "    "),
    "flow.yml": yaml.dump({"version": 1, "devices": [PAD, TABLET]}, default_flow_style=None),
    "cut.yml": yaml.dump({"devices": [TABLET]}, default_flow_style=None) + "    - [0, 90",
    "block.log": yaml.dump({"ndevices": 1, "devices": [TABLET]}),
}


def save(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("name", SAME_INK)
def test_every_format_gives_the_same_ink(tmp_path, name):
    [ink] = read_ink(save(tmp_path, name, SAME_INK[name]))
    assert [stroke[:, XY].round(6).tolist() for stroke in ink.strokes] == POINTS


@pytest.mark.parametrize("name", SAME_INK)
def test_any_cut_or_damage_gives_ink_or_a_refusal_that_names_the_file(tmp_path, name):
    whole, random = save(tmp_path, name, SAME_INK[name]).read_bytes(), np.random.default_rng(0)
    for at in random.integers(len(whole), size=25):
        noise = random.choice([b"", b"\xff", b"-", b"nan", b"1e999", b"9" * 30, b"\n", b"[", b"null", b'"'])
        for content in (whole[:at], whole[:at] + noise + whole[at + 1 :]):
            try:
                inks = list(read_ink(save(tmp_path, name, content)))
            except PenstreamError as error:
                assert name in str(error)
            else:
                assert all(
                    np.isfinite(stroke).all() and len(stroke) for ink in inks for stroke in ink.strokes
                )


LAUGHS = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
VIEW = '<traceView traceDataRef="{}"/>'
VIEWS = "".join(f'<traceGroup id="{n}">{VIEW.format(n + 1) * 2}</traceGroup>' for n in range(60))
REFUSED = {
    "nan.csv": (CSV.replace("2.5", "NaN"), "line 4: 'NaN' in the column 'x'"),
    "nan.jsonl": ('\n{"strokes": [{"x": [NaN], "y": [1]}]}', "line 2: a point is not a finite"),
    "nan.inkml": (INK.format("<trace>1 1</trace><trace>1 NaN</trace>"), "trace 2: 'NaN'"),
    "cut.csv": (CSV[:-3], "line 6: the row has 2 cells"),
    "cut.inkml": (SAME_INK["plain.inkml"][:-9], "cut short: .* line 1, column"),
    "cut.json": (SAME_INK["arrays.json"][:40], "cut short at line 9"),
    "cut.svc": ("3\n1 1 1 1\n", "line 2: it is cut short: 1 points of 3"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-12], "damaged or cut short"),
    "thousands.csv": ('x,y\n998,1\n"1,002",2\n', "line 3: is the ',' in '1,002' a decimal mark"),
    "mixed.tsv": ("x\ty\n1,002.5\t1\n1,003\t2\n", "line 3: is the ',' in '1,003'"),
    "points.csv": ("x;y\n1.002;0,5\n1.003;2\n", "line 2: is the '.' in '1.002'"),
    "times.csv": ("x;y;t_ms\n1,5;1;1.000\n2;2;1.010\n", "line 2: is the '.' in '1.000'"),
    "points.tsv": ("x\ty\n998,5\t1\n1.002\t2\n", "line 3: is the '.' in '1.002'"),
    "times.tsv": ("x\ty\tt_ms\n1.5\t1\t1,000\n2\t2\t1,010\n", "line 2: is the ',' in '1,000'"),
    "scan.pdf": (b"%PDF-1.7\n%\xe2\xe3", "it is a PDF: save each page"),
    "photo.heic": (b"\0\0\0\x18ftypheic\0\0", "HEIC .* save it as PNG or JPEG"),
    "scan": (b"\x89PNG\r\n", "it is an image"),
    "points.xlsx": (b"PK\3\4\x14\0", "spreadsheet: .* CSV"),
    "blank.csv": ("x,y\n1,1\n\n2,2\n", "line 4: does the blank row above end a stroke"),
    "twice.csv": ("x,y,Pos X\n1,1,1\n", "line 1: the columns 'x' and 'Pos X'"),
    "bare.csv": ("1,2\n3,4\n", "needs a header"),
    "wide.csv": (CSV.encode("utf-16"), "not UTF-8"),
    "empty.inkml": (INK.format(""), "holds no ink"),
    "later.jsonl": ('{"v": 2, "strokes": []}', "later release"),
    "later.penrec": ('{"penstream_recording": 2}\n', "later release"),
    "laughs.inkml": (
        f'<!DOCTYPE ink [<!ENTITY e0 "1 1,">{LAUGHS}]><ink><trace>&e9;</trace></ink>',
        "entities",
    ),
    "views.inkml": (
        INK.format(f'<definitions>{VIEWS}<traceGroup id="60"/></definitions>{VIEW.format(0)}'),
        "repeat it over",
    ),
    "aliases.yml": ("a: &a [1]\nb: [*a, *a]\n", "line 2: .* no aliases"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "bomb.jsonl.gz": (gzip.compress(b" " * (1 << 20)) * 1000, "expands to over 100 times"),
    "long.inkml": (INK.format(f"<trace>{'1 1,' * 10**6}</trace>"), "trace 1: .* limit of 100,000 points"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_the_place_and_the_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(PenstreamError, match=f"{name}.*{cause}"):
        list(read_ink(save(tmp_path, name, content)))


def test_labels_are_text_and_every_sample_has_a_name(tmp_path):
    lines = (json.dumps({"id": name, "text": 7, "strokes": POINTS}) for name in (0, None))
    inks = read_ink(save(tmp_path, "a.jsonl", "\n".join(lines)))
    assert [(ink.id, ink.text) for ink in inks] == [("0", "7"), ("a.jsonl:2", "7")]


def test_time_that_runs_backwards_is_mended(tmp_path):
    [ink] = read_ink(save(tmp_path, "a.json", "[[[0, 0, 50], [1, 1, 40], [2, 2, 60]], [[3, 3, 0]]]"))
    assert np.concatenate(ink.strokes)[:, 0].tolist() == [50, 50, 60, 210]


LABELS = st.text(" '\"=+@<&;,\nبa", min_size=1, max_size=6).filter(lambda text: text == text.strip())


@pytest.mark.parametrize("name", ["a.inkml", "a.csv", "a.tsv.gz", "a.jsonl.xz"])
@given(labels=st.lists(st.tuples(LABELS, st.none() | LABELS, st.none() | LABELS), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, name, labels):
    strokes = [
        np.array([[1.8e12, -1.5, 2, 0], [1.8e12 + 7.5, 1.125, 3e4, 1]]),
        np.array([[1.9e12, 0, 0, 0.25]]),
    ]
    inks = [Ink(each[0], strokes[number % 2 :], *each[1:]) for number, each in enumerate(labels)]
    write_ink(path := tmp_path_factory.getbasetemp() / name, inks)
    for ink, copy in zip(inks, read_ink(path), strict=True):
        assert (copy.id, copy.text, copy.writer) == (ink.id, ink.text, ink.writer)
        assert [each.tolist() for each in copy.strokes] == [each.tolist() for each in ink.strokes]


def test_a_label_is_no_formula_in_a_spreadsheet(tmp_path):
    write_ink(tmp_path / "a.csv", [Ink("@id", [np.ones((1, 4))], "=1+1")])
    assert ",'@id,'=1+1," in (tmp_path / "a.csv").read_text()


@pytest.mark.parametrize(
    ("name", "samples", "strokes", "size_mm", "text"),
    [
        ("formats/crohme_mfrdb.inkml", 1, 4, (12.5, 8.3), "$1 + 2$"),
        ("formats/journal_output.xml", 1, 116, (207.2, 229.4), None),
        ("formats/nici_demo.dat", 121, 8, (28.9, 7.1), "abdomen"),
        ("formats/office_ink1.xml", 1, 13, (85.6, 35.2), None),
        ("formats/onenote_multiple_contexts.xml", 1, 555, (563.1, 575.9), None),
        ("formats/signal.svc", 1, 5, (8.2, 8.0), None),
        ("pens/captures/evdev/cintiq-12wx-pen-and-eraser.evemu", 1, 1, (120.5, 72.2), None),
        ("pens/captures/evdev/cintiq-13hd-touch-pen.evemu", 1, 2, (27.8, 23.7), None),
        ("pens/captures/evdev/dell-canvas-pen.evemu", 1, 1, (8.0, 22.3), None),
        ("pens/captures/evdev/intuos4-tap-no-header.evemu", 1, 1, (2.2, 1.4), None),
        ("pens/captures/evdev/remarkable2-five-taps.evtest", 1, 5, (206.2, 156.3), None),
    ],
)
def test_real_files(shared, name, samples, strokes, size_mm, text):
    inks = list(read_ink(shared / name))
    assert (len(inks), len(inks[0].strokes), inks[0].text) == (samples, strokes, text)
    assert np.ptp(np.concatenate(inks[0].strokes)[:, XY], axis=0) == pytest.approx(size_mm, abs=0.06)


@pytest.mark.parametrize(
    "name",
    [
        "formats/highlighter_onenote.xml",
        "formats/unipen.def",
        "pens/captures/evdev/isdv4-serial-description-only.evemu",
    ],
)
def test_real_files_without_writing(shared, name):
    with pytest.raises(PenstreamError, match="holds no ink"):
        list(read_ink(shared / name))
