"""Loads, before the first stroke, all the compiled code that ink can call for.

What the cache lacks is compiled by a child process, as the compiler never gives its memory back.
"""

import logging
import subprocess
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NoReturn

import numpy as np
from numba.core import event

from penstream.daemon.alphabets.folder import taught_names
from penstream.daemon.config import Config
from penstream.daemon.notify import notify
from penstream.daemon.recognition.compiled import unkept
from penstream.daemon.recognition.language import Language, prepare
from penstream.daemon.recognition.lexicon import read_lexicon
from penstream.daemon.recognition.stored import warm_up
from penstream.daemon.writers import live
from penstream.protocols.reading import Hints

log = logging.getLogger(__name__)


def configured_language(config: Config) -> Language:
    """Slow. It leaves nothing to compile at the first stroke, under any lease."""
    lexicon = read_lexicon(config.lexicon) if config.lexicon else None
    boost = read_lexicon(config.boost) if config.boost else ()
    language = prepare(Hints(config.lang, lexicon, boost, config.charset, config.single), config.model)
    _exercise(config.writers)
    return language


def first_language(config: Config) -> Language:
    """The same, at the start, while no other thread may need the compiler."""
    try:
        with _before_compiling(_refuse):
            return configured_language(config)
    except _NotCached:
        log.info("compiling the recogniser, which can take a minute; later starts are quick")
        notify("STATUS=Compiling the recogniser")
    subprocess.run([sys.executable, "-P", "-m", __name__, *["--writers"] * config.writers], check=False)
    language = configured_language(config)
    for folder, cause in unkept.items():
        log.warning("cannot keep compiled code in %s, so every start compiles: %s", folder, cause)
    return language


def _exercise(writers: bool) -> None:
    # Code is compiled by type, so one language stands for all, and single letters need no word list.
    warm_up(prepare(Hints(single=True)))
    warm_up(prepare(Hints(single=True, lexicon=("ب",))))
    if writers:
        live.warm_up()
    if taught_names():
        from penstream.daemon.alphabets.shapes import describe  # slow to import

        describe([np.eye(2)])


class _NotCached(Exception):
    pass


def _refuse() -> NoReturn:
    raise _NotCached


def _before_compiling(act: Callable[[], object]) -> AbstractContextManager[None]:
    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            act()

        def on_end(self, _: object) -> None:
            pass

    listening: AbstractContextManager[None] = event.install_listener("numba:compile", Listener())
    return listening


if __name__ == "__main__":
    with _before_compiling(lambda: unkept and sys.exit()):  # the daemon would gain nothing by the rest
        _exercise("--writers" in sys.argv)
