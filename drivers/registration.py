"""Makes this computer the one host that a Wacom smartpad knows."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from penstream.drivers.feed import Status
from penstream.drivers.link import LinkError
from penstream.drivers.memory import Memories
from penstream.drivers.pen import Pen
from penstream.protocols.pens.config import PenConfig

PATIENCE_S = 120.0


async def register(config: PenConfig, say: Callable[[str], object], state_dir: Path | None = None) -> None:
    """This locks out Wacom's app, so the user must have asked for it."""
    memories = Memories(state_dir)
    memory = memories.load(config.target)
    # Saved first: a pad that had taken an id which we then lost would know nobody.
    memories.save(config.target, replace(memory, host_id=memory.host_id or secrets.token_hex(6)))
    statuses: asyncio.Queue[Status] = asyncio.Queue()
    pen = Pen(replace(config, register=True), on_status=statuses.put_nowait, state_dir=state_dir)
    task, said = asyncio.create_task(pen.run()), None
    try:
        async with asyncio.timeout(PATIENCE_S):
            while (status := await statuses.get()).state == "waiting":
                if status.cause and status.cause != said:
                    say(said := status.cause)
    except TimeoutError:
        status = pen.status
    finally:
        task.cancel()
        await asyncio.wait([task])
    if status.state != "connected":
        raise LinkError(f"not registered: {status.cause}")
