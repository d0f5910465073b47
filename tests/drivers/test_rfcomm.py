import math

from penstream.protocols.pens.devices import SERIAL_PORT_PROFILE
from penstream.tools.emulators.anoto import AnotoEmulator
from penstream.tools.emulators.bluetooth import RfcommPen
from penstream.tools.emulators.bluez import Bluez
from penstream.tools.emulators.boogie import BoogieEmulator
from penstream.tools.rig import wait_until


def test_two_anoto_pens_share_the_server_and_a_stranger_is_turned_away(bluez, drive, word):
    first, second, stranger = (RfcommPen(AnotoEmulator(format), bluez) for format in "ABA")
    hosts = [drive(first.url), drive(second.url)]
    with first, second, stranger:
        wait_until(lambda: stranger.rejections)
        for pen, host in zip((first, second), hosts, strict=True):
            pen.play(word, math.inf)
            host.gets(2)
        first.unplug()
        hosts[0].says("switched off or out of reach")
        first.plug()
        first.play(word, math.inf)
        hosts[0].gets(4)
        assert not stranger._is_linked
    for host in hosts:
        host.stop()
    wait_until(lambda: not bluez.profiles)


def test_the_service_has_the_name_that_the_pen_looks_for(bluez, drive):
    with RfcommPen(AnotoEmulator("B"), bluez, "anotostreaming") as pen:
        drive(pen.url + "?service=anotostreaming").reaches("connected")
        drive("anoto+rfcomm://000000000001").says("the same `service`")


def test_the_service_is_published_again_after_bluez_crashes(bus, drive):
    drive("anoto+rfcomm://000000000001")
    drive("anoto+rfcomm://000000000002")
    for _ in range(2):
        with Bluez(bus) as bluez:
            wait_until(lambda: SERIAL_PORT_PROFILE in bluez.profiles)


def test_a_boogie_board_is_called_until_it_answers(bluez, drive, word):
    drive("boogie+rfcomm://000000000001").says("is not paired")
    board = RfcommPen(BoogieEmulator(), bluez)
    host = drive(board.url)
    host.says("is it switched on?")
    with board:
        board.play(word, math.inf)
        host.gets(2)
        host.stop()
        wait_until(lambda: not board.emulator.is_streaming)
