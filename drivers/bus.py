"""The system's D-Bus: what bleak does not offer of BlueZ, and word of a suspend."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from dbus_fast import BusType, Message, MessageType, unpack_variants
from dbus_fast.aio import MessageBus
from dbus_fast.errors import DBusFastError

from penstream.drivers.link import LinkError

BLUEZ = "org.bluez"
DBUS = "org.freedesktop.DBus"
ADAPTER, DEVICE = "org.bluez.Adapter1", "org.bluez.Device1"
START_BLUEZ = "install BlueZ and run `sudo systemctl enable --now bluetooth`"

_REMEDIES = {
    f"{DBUS}.Error.ServiceUnknown": f"BlueZ is not running: {START_BLUEZ}",
    f"{DBUS}.Error.AccessDenied": "no permission to use BlueZ: run `sudo usermod -aG bluetooth $USER`",
}


@asynccontextmanager
async def system_bus() -> AsyncIterator[MessageBus]:
    async with AsyncExitStack() as stack:
        try:
            bus = MessageBus(bus_type=BusType.SYSTEM, negotiate_unix_fd=True)
            stack.callback(bus.disconnect)
            await bus.connect()
        except (OSError, EOFError, DBusFastError) as error:
            raise LinkError(f"the system's D-Bus cannot be reached ({error}): {START_BLUEZ}") from error
        yield bus


async def call(bus: MessageBus, path: str, method: str, signature: str = "", *body: object) -> list[Any]:
    """Call a method of BlueZ, or of the bus itself, by its full name."""
    interface, _, member = method.rpartition(".")
    service = DBUS if interface == DBUS else BLUEZ
    reply = await bus.call(Message(service, path, interface, member, signature=signature, body=list(body)))
    if reply.message_type == MessageType.ERROR:
        raise LinkError(_REMEDIES.get(reply.error_name or "") or f"BlueZ refused {member}: {reply.body}")
    return reply.body


async def bluez_objects(bus: MessageBus, interface: str) -> dict[str, dict[str, Any]]:
    """The properties of each adapter, or of each device, by its path."""
    objects = unpack_variants((await call(bus, "/", f"{DBUS}.ObjectManager.GetManagedObjects"))[0])
    return {path: interfaces[interface] for path, interfaces in objects.items() if interface in interfaces}


def identity_of(address: str) -> str:
    return address.replace(":", "").lower()


async def on_bluez_exit(bus: MessageBus, lost: Callable[[str], object]) -> None:
    """BlueZ says nothing of its devices and profiles when it crashes."""
    rule = f"sender='{DBUS}',arg0='{BLUEZ}'"
    await _on_signal(bus, "NameOwnerChanged", rule, lambda name, old, new: old and lost("BlueZ has stopped"))


@asynccontextmanager
async def on_resume(lost: Callable[[str], object]) -> AsyncIterator[None]:
    """Only a system that runs logind tells us."""
    async with AsyncExitStack() as stack:
        with suppress(LinkError):
            bus = await stack.enter_async_context(system_bus())
            rule = "sender='org.freedesktop.login1'"
            await _on_signal(
                bus, "PrepareForSleep", rule, lambda sleeps: sleeps or lost("the system resumed")
            )
        yield


async def _on_signal(bus: MessageBus, member: str, rule: str, callback: Callable[..., object]) -> None:
    def hear(message: Message) -> None:
        if message.message_type == MessageType.SIGNAL and message.member == member:
            callback(*message.body)

    bus.add_message_handler(hear)
    await call(
        bus, "/org/freedesktop/DBus", f"{DBUS}.AddMatch", "s", f"type='signal',member='{member}',{rule}"
    )
