"""The engine: IBus's calls on one side, the daemon's events on the other."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from penstream.protocols.messages import Text
from penstream.tools.client import AsyncClient, Event, Refused, Settings, Unreachable
from penstream.tools.ibus import objects
from penstream.tools.ibus.field import Edit, Field
from penstream.tools.ibus.objects import PropertyType, panel_property

LANGUAGE_NAMES = {"ar": "العربية", "fa": "فارسی", "en": "English"}
WRITING_KEY = "WritingMode"  # no alphabet can have this name
MAX_CANDIDATES = 5
MAX_FIELDS_REMEMBERED = 256
PLACEHOLDER_CLIENT = "fake"  # what IBus focuses when nothing has the focus
COMMIT_ON_FOCUS_OUT = 1
KEY_RELEASE = 1 << 30
SPACE_KEY = 0x20
EDITING_KEYS = range(0xFF00, 0xFF80)  # Enter, Tab, Backspace, the arrows...
MODIFIER_KEYS = range(0xFFE1, 0xFFEF)
log = logging.getLogger(__name__)

Emit = Callable[..., None]  # a signal's name, its signature and its arguments


class Engine:
    def __init__(self, client: AsyncClient, emit: Emit, lang: str | None) -> None:
        self._client = client
        self._emit = emit
        self._lang = lang  # None until the user chooses one
        self._configured_lang = ""
        self._names = LANGUAGE_NAMES  # and the taught alphabets, once the daemon has listed them
        self._field: Field | None = None
        self._path = ""
        # IBus tells us a content type or a field's text only when it differs from the last, so we remember.
        self._content_type: tuple[int, int] = 0, 0
        self._last_characters: dict[str, str] = {}
        self._offered: Text | None = None  # whose alternatives are in the candidate list
        self._writing: dict[str, bool] = {}  # for each pen with a writing mode
        self._leased: Settings | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    # IBus calls these.

    def focus_in(self, path: str = "", client: str = "") -> None:
        self.focus_out()
        if client != PLACEHOLDER_CLIENT:
            self._path = path
            self._enter(self._last_characters.pop(path, ""))
            self._emit("RequireSurroundingText", "")
            self._send(self._learn_languages())
        self._show_panel()

    def focus_out(self) -> None:
        if self._field and self._path and not self._field.is_private:
            if len(self._last_characters) >= MAX_FIELDS_REMEMBERED:
                self._last_characters.clear()
            self._last_characters[self._path] = self._field.before[-1:]
        self._field = self._offered = None
        self._lease_soon()

    def reset(self) -> None:
        """The cursor has moved, and IBus has committed any preedit. It may be another field, too."""
        if self._field:
            self._enter(self._field.before)

    def set_content_type(self, purpose: int, hints: int) -> None:
        self._content_type = purpose, hints
        if self._field:
            self._enter("" if self._field.is_private else self._field.before)

    def set_surrounding_text(self, text: str, cursor: int, anchor: int) -> None:
        if self._field:
            self._edit(self._field.report(text, cursor, anchor))
            self._lease_soon()

    def notice_key(self, key: int, state: int) -> None:
        if self._field and not state & KEY_RELEASE and key not in MODIFIER_KEYS:
            self._field.interrupt(ends_word=key == SPACE_KEY or key in EDITING_KEYS)
            if self._offered and self._offered["kind"] != "partial":
                self._offer(None)

    def choose(self, index: int) -> None:
        field, message = self._field, self._offered
        if not (field and message and index < len(message["alternatives"])):
            return
        choice = message["alternatives"][index]["text"]
        self._show_preedit("")
        self._offer(None)
        if message["kind"] == "partial":
            self._edit(field.type(message, choice))
            self._send(self._client.request("flush", pen=message["pen"]))
        else:
            self._edit(field.revise(message, choice))

    def activate(self, key: str, is_on: bool) -> None:
        if key in self._names and is_on:
            self._lang = key
            self._show_panel()
            self._lease_soon()
        elif key == WRITING_KEY:
            self._send(self._client.request("writing", on=is_on))

    # The daemon's side.

    def take(self, event: Event) -> None:
        field = self._field
        if event["kind"] == "online":
            self._send(self._learn_languages())
        elif event["kind"] == "status":
            if event["writing"] is not None and self._writing.get(event["pen"]) != event["writing"]:
                self._writing[event["pen"]] = event["writing"]
                self._show_panel()
        elif not field or event.get("context") != field.context:
            return
        elif event["kind"] == "partial":
            if not field.has_typed(event):
                self._show_preedit(field.spaced(event["text"]))
                self._offer(event)
        elif event["kind"] == "final":
            self._show_preedit("")
            self._offer(None if field.has_typed(event) else event)
            self._edit(field.type(event))
        elif event["kind"] == "revision":
            self._offer(None)
            self._edit(field.revise(event))
        elif event["kind"] == "cancel":
            self._show_preedit("")
            self._offer(None)

    async def _learn_languages(self) -> None:
        languages = (await self._client.request("describe"))["languages"]
        names = {each: LANGUAGE_NAMES.get(each, each) for each in languages}
        configured = (await self._client.request("status"))["lang"]
        chosen = self._lang if self._lang in names else None
        if chosen != self._lang:
            log.warning("the daemon reads %s, and not %s: using %s", ", ".join(names), self._lang, configured)
        if (names, configured, chosen) != (self._names, self._configured_lang, self._lang):
            self._names, self._configured_lang, self._lang = names, configured, chosen
            self._show_panel()
            self._lease_soon()

    def _enter(self, before: str) -> None:
        self._field = Field(*self._content_type, before)
        self._show_preedit("")
        self._offer(None)
        self._lease_soon()

    def _lease_soon(self) -> None:
        # In a task, so that a burst of calls from IBus leads to one lease, for the state after them all.
        self._send(self._update_lease())

    async def _update_lease(self) -> None:
        settings = self._field.settings(self._lang) if self._field else None
        lang = self._lang or self._configured_lang
        if settings and "charset" in settings and lang in self._names.keys() - LANGUAGE_NAMES:
            settings["lang"] = "en"  # a taught alphabet may have no digits
        if settings == self._leased:
            return
        self._leased = settings
        if settings is None:
            await self._client.release()
        else:
            await self._client.lease(**settings)

    def _send(self, request: Coroutine[Any, Any, object]) -> None:
        async def send() -> None:
            try:
                await request
            except Refused as error:
                log.warning("%s", error)
            except Unreachable:
                pass  # the client restates its lease when the daemon returns

        self._tasks.add(task := asyncio.create_task(send()))
        task.add_done_callback(self._tasks.discard)

    # What the user sees. A secret is shown neither in the preedit nor on the panel.

    def _edit(self, edit: Edit | None) -> None:
        if edit and edit.deleted:
            self._emit("DeleteSurroundingText", "iu", -edit.deleted, edit.deleted)
        if edit and edit.typed:
            self._emit("CommitText", "v", objects.text(edit.typed))

    def _show_preedit(self, text: str) -> None:
        text = "" if self._field and self._field.is_secret else text
        preedit = objects.text(text, underlined=True)
        self._emit("UpdatePreeditText", "vubu", preedit, len(text), bool(text), COMMIT_ON_FOCUS_OUT)

    def _offer(self, message: Text | None) -> None:
        self._offered = message = None if self._field and self._field.is_secret else message
        texts = [each["text"] for each in message["alternatives"][:MAX_CANDIDATES]] if message else []
        self._emit("UpdateLookupTable", "vb", objects.lookup_table(texts), len(texts) > 1)

    def _show_panel(self) -> None:
        lang = self._lang or self._configured_lang
        choices = (
            panel_property(key, PropertyType.RADIO, name, is_on=key == lang)
            for key, name in self._names.items()
        )
        label = self._names.get(lang, lang or "Language")
        language = panel_property("InputMode", PropertyType.MENU, label, symbol=lang, members=choices)
        is_on, is_visible = any(self._writing.values()), bool(self._writing)
        writing = panel_property(
            WRITING_KEY, PropertyType.TOGGLE, "Writing mode", is_on=is_on, is_visible=is_visible
        )
        self._emit("RegisterProperties", "v", objects.properties([language, writing]))
