import itertools
import signal

import numpy as np
import pytest

from penstream.daemon.writers import ink
from penstream.daemon.writers.tracker import FORGET_MS, Tracker
from penstream.protocols.ink import Ink
from penstream.tools.experiments.writers_ink import by_sentence
from penstream.tools.experiments.writers_live import in_a_row
from penstream.tools.rig import Daemon, wait_until


@pytest.fixture
def styles(sentences):
    writers = by_sentence({name: sentences[name][:6] for name in ("ada", "bo")})
    return ink.gallery({name: each.profile for name, each in writers.items()})


def test_the_pen_changes_hands_without_a_pause(sentences, styles):
    tracker = Tracker()
    strokes = in_a_row([each for name in ("ada", "cy", "bo", "ada") for each in sentences[name][6:9]])
    findings = [each for stroke in strokes if (each := tracker.add([stroke], styles))]
    runs = [(name, list(run)) for name, run in itertools.groupby(findings, lambda each: each.verdict.writer)]
    assert [name for name, run in runs if len(run) > 2] == ["ada", None, "bo", "ada"]
    assert [each for each in findings if each.changed] == [run[0] for _, run in runs[1:]]


def test_after_a_long_rest_the_last_writer_counts_for_nothing(sentences, styles):
    tracker, strokes = Tracker(), in_a_row(sentences["ada"][6:9])
    assert tracker.add(strokes, styles).letters > 100
    later = strokes[-1][-1, 0] + 2 * FORGET_MS
    finding = tracker.add(
        [stroke + np.array([later, 0, 0, 0]) for stroke in in_a_row(sentences["bo"][8:9])], styles
    )
    assert finding.verdict.writer == "bo"
    assert finding.letters == pytest.approx(ink.describe(sentences["bo"][8].strokes).total)


def test_the_daemon(writer, store, ink_file, sentences, loops):
    """Writers are weighed in order, so once a later pen's message has come, no earlier one is on its way."""
    pens = (f"pen-{number}" for number in itertools.count())

    def write(client, name, pen=None):
        pen, strokes = pen or next(pens), in_a_row(sentences[name][7:9])
        client.feed(pen, strokes)
        client.request("flush")
        return pen

    def told(client, pen, name):
        return client.wait_for("writer", pen=pen, writer=name, letters=lambda count: count > 50)

    writer("enroll", "ada", ink_file(sentences["ada"][:6]))
    settings = {"lang": "en", "writer_store": store.folder}
    with Daemon(**settings) as daemon, daemon.subscribe() as client:
        silent = [write(client, "ada")]
        daemon.configure(writers=True, **settings)
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: daemon.log.count("ready") == 2, 120)

        with daemon.subscribe() as holder:
            holder.lease(pen="secret", private=True)
            silent.append(write(holder, "ada", "secret"))
            assert told(holder, "secret", "ada")["private"]

        message = told(client, write(client, "ada"), "ada")
        assert message["candidates"][0]["writer"] == "ada" and not message["private"]
        told(client, write(client, "bo"), None)

        writer("enroll", "bo", ink_file(sentences["bo"][:6]))
        writer("enroll", "cut", ink_file([Ink("loops", loops)]))
        store.path("cut").write_bytes(b"")
        writer("remove", "ada")
        told(client, write(client, "bo"), "bo")
        assert [each["writer"] for each in told(client, write(client, "ada"), None)["candidates"]] == ["bo"]
        assert "cut.writer is damaged" in daemon.log
        assert not [event for event in client.events if event["kind"] == "writer" and event["pen"] in silent]
