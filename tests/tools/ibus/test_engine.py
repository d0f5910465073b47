import shutil
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from penstream.protocols.formats import write_ink
from penstream.protocols.ink import XY, Ink
from penstream.tools.drawing import draw_text
from penstream.tools.emulators.evdev import EvdevEmulator, FifoPen
from penstream.tools.emulators.neo import NeoEmulator
from penstream.tools.emulators.pty import PtyPen
from penstream.tools.ibus.engine import KEY_RELEASE
from penstream.tools.rig import Daemon, wait_until

WORD, OTHER = "مرحبا", "السلام"
SIGNS = {"east": "س", "west": "ك"}
PASSWORD, DIGITS, EMAIL = 8, 2, 6


class Writer:
    """An emulated pen, and a subscriber that watches the daemon."""

    def __init__(self, pen, watcher):
        self.pen, self.watcher = pen, watcher
        watcher.request("tap", pen="neo")

    def focus(self, field, **settings):
        field.focus()
        # IBus focuses a new engine again as it learns its features, and each time the context changes.
        # Releasing a key does nothing, and goes to the engine and back behind all that.
        for _ in range(3):
            field.call("ProcessKeyEvent", "uuu", ord("a"), 30, KEY_RELEASE)
        return self.wait_for_lease(**settings)

    def wait_for_lease(self, **wanted):
        def fits(settings):
            return settings and settings["context"] and settings.items() >= wanted.items()

        return self.watcher.wait_for("traffic", settings=fits)["settings"]

    def write(self, strokes, then="flush"):
        """Returns when the daemon has read it all."""
        self.pen.play(strokes, speed=20)
        for _ in strokes:
            self.watcher.wait_for("ink", lifted=True)
        if then:
            self.watcher.request(then)


@pytest.fixture(scope="module")
def setup():
    with PtyPen(NeoEmulator()) as pen, Daemon({"neo": pen.url}, pause_ms=60_000) as daemon:
        pen.wait_for_host()
        yield pen, daemon


@pytest.fixture
def engine(desktop, setup):
    with desktop.engine(setup[1]) as process:
        yield process
        for field in desktop.fields.values():
            field.call("FocusOut")


@pytest.fixture
def writer(setup, engine):
    with setup[1].subscribe(ink=True) as watcher:
        watcher.request("clear")
        watcher.lease()  # or the lease that the last test's engine left would pass for this one's
        yield Writer(setup[0], watcher)


def lower(strokes, mm):
    return [stroke + np.array([0, 0, mm, 0]) for stroke in strokes]


def scribble_over(strokes):
    points = np.concatenate(strokes)[:, XY]
    (left, top), (right, bottom) = points.min(axis=0) - 1, points.max(axis=0) + 1
    along = np.linspace(0, 1, 300)
    across = np.abs(along * 12 % 2 - 1)
    return np.column_stack(
        [3000 * along, left + (right - left) * across, top + (bottom - top) * along, along * 0 + 0.5]
    )


def test_words_are_shown_then_typed_with_spaces_and_no_new_line(desktop, writer):
    field = desktop.new_field(text="نعم")
    writer.focus(field, preceding="نعم")
    writer.write(draw_text(WORD), then=None)
    wait_until(lambda: f" {WORD}" in field.preedits and field.candidates[:1] == [WORD])
    assert field.text == "نعم"
    writer.write(lower(draw_text(OTHER), 40))
    wait_until(lambda: field.text == f"نعم {WORD} {OTHER}")
    assert field.preedits[-1] == ""
    assert field.call("ProcessKeyEvent", "uuu", ord("a"), 30, 0) == [False]


def test_ink_that_continues_a_word_corrects_it_and_a_scribble_deletes_it(desktop, writer):
    field = desktop.new_field()
    writer.focus(field)
    begun, rest = draw_text(WORD)[:1], draw_text(WORD)[1:]
    writer.write(begun)
    assert wait_until(lambda: field.text) != WORD
    writer.write(rest)
    wait_until(lambda: field.text == WORD)
    writer.write([scribble_over(draw_text(WORD))])
    wait_until(lambda: field.text == "")


def test_an_alternative_that_the_user_chose_stays(desktop, writer):
    field = desktop.new_field()
    writer.focus(field)
    begun, rest = draw_text(WORD)[:1], draw_text(WORD)[1:]
    writer.write(begun)
    wait_until(lambda: field.text)
    index, chosen = next(each for each in enumerate(field.candidates) if each[1] not in (field.text, WORD))
    desktop.click_candidate(index)
    wait_until(lambda: field.text == chosen)
    writer.write(rest)
    writer.write(lower(draw_text(OTHER), 40))
    wait_until(lambda: field.text == f"{chosen} {OTHER}")


def test_a_word_lands_in_no_other_field(desktop, writer):
    first, second = desktop.new_field(), desktop.new_field(text="هنا ")
    writer.focus(first)
    begun, *rest = draw_text(WORD)
    writer.write([begun], then=None)
    wait_until(lambda: any(first.preedits))
    first.call("FocusOut")
    writer.focus(second, preceding="هنا ")
    writer.write(rest)
    writer.write(lower(draw_text(OTHER), 40))
    wait_until(lambda: second.text == f"هنا {OTHER}")
    assert first.text  # as much as had been read


def test_the_field_and_the_panel_steer_recognition(desktop, writer):
    writer.focus(desktop.new_field(purpose=DIGITS), charset="0123456789")
    field = desktop.new_field()
    writer.focus(field, charset=None, lang="ar")
    assert set(wait_until(lambda: field.properties)) == {"InputMode", "WritingMode"}
    field.call("PropertyActivate", "su", "fa", 1)
    writer.wait_for_lease(lang="fa")
    assert "@" in writer.focus(desktop.new_field(purpose=EMAIL), lang="en")["charset"]


def test_a_taught_alphabet_is_offered_and_typed_but_not_for_digits(desktop, setup, cli, tmp_path, request):
    write_ink(tmp_path / "signs.jsonl", [Ink(name, draw_text(shape), name) for name, shape in SIGNS.items()])
    assert cli("teach", "add", "ways", tmp_path / "signs.jsonl").returncode == 0
    request.addfinalizer(lambda: cli("teach", "remove", "ways"))
    pen, daemon = setup
    with desktop.engine(daemon, "--lang", "ways"), daemon.subscribe(ink=True) as watcher:
        writer, field, digits = Writer(pen, watcher), desktop.new_field(), desktop.new_field(purpose=DIGITS)
        writer.focus(field, lang="ways")
        writer.write(draw_text(SIGNS["west"]))
        wait_until(lambda: field.text == "west")
        wait_until(lambda: "ways" in [each.value[2] for each in field.properties["InputMode"][10].value[2]])
        field.call("FocusOut")  # or IBus would ignore its next FocusIn
        writer.focus(digits, lang="en", charset="0123456789")
        digits.call("PropertyActivate", "su", "fa", 1)
        writer.wait_for_lease(lang="fa", charset="0123456789")
        digits.call("PropertyActivate", "su", "ways", 1)
        writer.focus(field, lang="ways")
        field.call("FocusOut")


def test_a_language_that_the_daemon_lacks_gives_way_to_its_own(desktop, setup):
    pen, daemon = setup
    with desktop.engine(daemon, "--lang", "arabic"), daemon.subscribe(ink=True) as watcher:
        watcher.request("clear")
        watcher.lease()
        writer, field = Writer(pen, watcher), desktop.new_field()
        writer.focus(field, lang="ar")
        writer.write(draw_text(WORD))
        wait_until(lambda: field.text == WORD)
        field.call("FocusOut")


def test_a_password_reaches_only_its_field_even_if_the_engine_is_killed(desktop, setup, engine, writer):
    pen, daemon = setup
    field = desktop.new_field(purpose=PASSWORD)
    field.focus()
    writer.watcher.wait_for("traffic", event="private")
    writer.watcher.events.clear()
    pen.play(draw_text(WORD) + [stroke + np.array([5000, 0, 40, 0]) for stroke in draw_text(OTHER)], speed=20)
    wait_until(lambda: field.text == WORD)
    engine.kill()
    pen.play(draw_text(OTHER), speed=20)
    writer.watcher.wait_for("status", muted=True)
    assert {event["kind"] for event in writer.watcher.events} == {"status"}
    assert writer.watcher.request("since", pen="neo", seq=0)["messages"] == []
    assert not any(field.preedits) and not field.candidates
    with desktop.engine(daemon):
        desktop.new_field().focus()
        writer.watcher.wait_for("status", muted=False)


def test_the_panel_shows_and_switches_the_writing_mode(desktop, tmp_path):
    def is_shown_on():
        *_, is_visible, state, _, _ = field.properties.get("WritingMode", [None] * 4)
        return bool(state) if is_visible else None

    with (
        FifoPen(EvdevEmulator(), tmp_path / "event0") as tablet,
        Daemon({"tablet": f"evdev://{tablet.path}"}) as daemon,
        desktop.engine(daemon),
    ):
        field = desktop.new_field()
        field.focus()
        wait_until(lambda: is_shown_on() is False)
        field.call("PropertyActivate", "su", "WritingMode", 1)
        wait_until(is_shown_on)
        field.call("FocusOut")


@pytest.fixture
def gtk_entry(desktop, writer):
    """The process of a real GTK entry, with the texts that it has held."""
    has_gtk = subprocess.run(
        '/usr/bin/python3 -c \'import gi; gi.require_version("Gtk", "3.0")\'', shell=True
    )
    if (
        has_gtk.returncode
        or not shutil.which("Xvfb")
        or not list(Path("/usr/lib").glob("*/gtk-3.0/*/*/im-ibus.so"))
    ):
        pytest.skip("needs Debian's xvfb, python3-gi, gir1.2-gtk-3.0 and ibus-gtk3")
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
            )
            stack.callback(process.terminate)
            return process

        display = start("Xvfb", "-displayfd", "1", "-nolisten", "tcp").stdout.readline().strip()
        env = desktop.env | {"DISPLAY": f":{display}", "GTK_IM_MODULE": "ibus", "NO_AT_BRIDGE": "1"}
        entry = start(
            "/usr/bin/python3", Path(__file__).with_name("gtk_entry.py"), env=env, stdin=subprocess.PIPE
        )
        entry.texts = [""]
        threading.Thread(
            target=lambda: entry.texts.extend(line[:-1] for line in entry.stdout), daemon=True
        ).start()
        writer.wait_for_lease()
        yield entry


def test_real_handwriting_is_typed_into_a_gtk_entry(gtk_entry, writer, real_word):
    writer.write(real_word.strokes)
    wait_until(lambda: gtk_entry.texts[-1] == real_word.text)


def test_a_gtk_entry_is_corrected_only_while_it_holds_our_text(gtk_entry, writer):
    begun, rest = draw_text(WORD)[:1], draw_text(WORD)[1:]
    writer.write(begun)
    wait_until(lambda: gtk_entry.texts[-1])
    writer.write(rest)
    wait_until(lambda: gtk_entry.texts[-1] == WORD)
    writer.write(lower(begun, 40))
    wait_until(lambda: " " in gtk_entry.texts[-1])
    print("their own text", file=gtk_entry.stdin, flush=True)
    wait_until(lambda: gtk_entry.texts[-1] == "their own text")
    writer.write(lower(rest, 40))
    wait_until(lambda: gtk_entry.texts.count("their own text") > 1)
    writer.write(lower(draw_text(OTHER), 80))
    wait_until(lambda: gtk_entry.texts[-1].endswith(OTHER))
    assert gtk_entry.texts[-1] == f"their own text {OTHER}"
