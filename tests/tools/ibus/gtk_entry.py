"""A GTK window with one entry. It prints the text at each change, and sets it to each line of its input."""

import sys

import gi

gi.require_version("Gtk", "3.0")
from gi.repository import GLib, Gtk  # noqa: E402

entry = Gtk.Entry()
entry.connect("changed", lambda entry: print(entry.get_text(), flush=True))


def replace_text(*_):
    entry.set_text(sys.stdin.readline().rstrip("\n"))
    entry.set_position(-1)
    return True


GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN, replace_text)
window = Gtk.Window(child=entry)
window.connect("map-event", lambda window, _: window.get_window().focus(0))  # there is no window manager
window.show_all()
Gtk.main()
