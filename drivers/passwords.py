"""Ten wrong passwords wipe a Neo pen, so each attempt is on disk before it is made."""

import hashlib

from penstream.drivers.link import LinkError
from penstream.drivers.memory import Memories
from penstream.protocols.pens.config import PenConfig
from penstream.protocols.pens.events import Locked, Verdict

SPARE_ATTEMPTS = 3


def release(config: PenConfig, locked: Locked, memories: Memories) -> str:
    """The password, if it is safe to send it now."""
    identity, left = locked.identity, locked.limit - locked.failures
    if config.password is None or identity not in (config.identity, config.target):
        remedy = f'give it `password` and `identity = "{identity}"` in the config file'
        raise LinkError(f"the pen is locked: {remedy}", final=True)
    memory, digest = memories.load(identity), _digest(identity, config.password)
    fate = memory.passwords.get(digest)
    # The link may drop before the verdict. A password that used to work is then trusted only if the pen
    # has counted no failure.
    if fate not in (None, "accepted") and (fate != "sent again" or locked.failures):
        what = "refused this password" if fate == "refused" else "may have refused this password"
        raise LinkError(
            f"the pen {what}, so it is not sent again; {left} attempts are left. Correct it, or if "
            f"it works in the maker's app, delete {memories.path(identity)}",
            final=True,
        )
    if left <= SPARE_ATTEMPTS:
        raise LinkError(
            f"the pen is locked and wipes itself after {left} more wrong passwords, so none is sent: "
            "unlock it once in the maker's app",
            final=True,
        )
    memory.passwords[digest] = "sent again" if fate else "sent"
    memories.save(identity, memory)
    return config.password


def settle(config: PenConfig, verdict: Verdict, memories: Memories) -> None:
    assert config.password, "a verdict only follows a release"
    memory = memories.load(verdict.identity)
    memory.passwords[_digest(verdict.identity, config.password)] = (
        "accepted" if verdict.accepted else "refused"
    )
    memories.save(verdict.identity, memory)


def _digest(identity: str, password: str) -> str:
    return hashlib.pbkdf2_hmac("sha256", password.encode(), identity.encode(), 20_000).hex()
