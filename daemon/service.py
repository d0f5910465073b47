"""The daemon's life: start, reload and stop."""

import asyncio
import faulthandler
import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

import uvloop

from penstream.daemon.config import Config
from penstream.daemon.control import Control
from penstream.daemon.hub import Hub
from penstream.daemon.notify import feed_watchdog, notify
from penstream.daemon.publisher import Publisher
from penstream.daemon.recognition.language import Language
from penstream.daemon.sockets import bind, claim_folder
from penstream.daemon.warming import configured_language, first_language
from penstream.protocols.errors import PenstreamError

NEEDS_RESTART = ("socket_dir", "state_dir", "group", "tcp", "pause_ms")
THREAD_TURN_S = 0.0005  # how long a thread that builds a word list may keep the pens waiting
STOPPING_S = 20  # then a stop that hangs logs where, and exits with 1
log = logging.getLogger(__name__)


def run(load_config: Callable[[], Config]) -> None:
    """Serve until SIGTERM or SIGINT. SIGHUP loads the config again."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # until there is something to reload
    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold ink
    # Each pen and each connection takes a descriptor, and ZeroMQ aborts when it finds none.
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    config = load_config()
    with claim_folder(config):
        language = first_language(config)
        sys.setswitchinterval(THREAD_TURN_S)
        gc.freeze()  # or each full collection would walk all of numba, in mid-stroke
        uvloop.run(_serve(config, language, load_config))


async def _serve(config: Config, language: Language, load_config: Callable[[], Config]) -> None:
    stopping, reloading = asyncio.Event(), asyncio.Event()
    for number, event in ((signal.SIGTERM, stopping), (signal.SIGINT, stopping), (signal.SIGHUP, reloading)):
        asyncio.get_running_loop().add_signal_handler(number, event.set)
    run_id = os.urandom(8).hex()
    with bind(config, run_id) as sockets:
        publisher = Publisher(sockets, run_id)
        hub = Hub(config, language, publisher)
        async with asyncio.TaskGroup() as group:
            work = (
                Control(sockets.control, hub).serve(),
                _reload(reloading, hub, load_config),
                feed_watchdog(),
            )
            tasks = [group.create_task(job) for job in work]
            _say_ready(hub)
            await stopping.wait()
            notify("STOPPING=1")
            faulthandler.dump_traceback_later(STOPPING_S, exit=True)
            for task in tasks:
                task.cancel()
        await hub.stop()
        publisher.close()


async def _reload(asked: asyncio.Event, hub: Hub, load_config: Callable[[], Config]) -> NoReturn:
    while True:
        await asked.wait()
        asked.clear()
        notify("RELOADING=1")
        try:
            config = load_config()
            kept = {key: getattr(hub.config, key) for key in NEEDS_RESTART}
            if changed := [key for key, value in kept.items() if getattr(config, key) != value]:
                log.warning("a change of %s takes effect only at a restart", ", ".join(changed))
            language = await asyncio.to_thread(configured_language, config)
        except (PenstreamError, OSError) as error:
            log.error("the old config stays in force: %s", error)
            notify("READY=1", f"STATUS=The old config stays in force: {error}")
        else:
            await hub.reconfigure(config.model_copy(update=kept), language)
            _say_ready(hub)


def _say_ready(hub: Hub) -> None:
    pens = ", ".join(pen.name for pen in hub.config.pens) or "no pen yet (`penstream pens` finds one)"
    summary = f"reading {hub.config.lang} from {pens}; sockets in {hub.config.socket_dir}"
    log.info("ready: %s", summary)
    notify("READY=1", f"STATUS=Ready: {summary}")
    for pen in hub.pens.values():
        if pen.is_muted:
            log.warning(
                "%s: muted, as a private lease was left open; `penstream unmute` lifts that", pen.name
            )
