"""W3C InkML. A file is one sample, unless only its groups have labels: then each of those is one."""

import re
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from penstream.protocols.errors import PenstreamError
from penstream.protocols.formats.inkml_traces import Context, decode
from penstream.protocols.formats.source import MAX_XML_BYTES, MAX_XML_ELEMENTS, Source
from penstream.protocols.formats.traces import part, rounded, strokes_of
from penstream.protocols.ink import Ink, Trace

VERSION = 1
MAX_REUSE = 100  # how many times over references may make us read the document
_ID = "{http://www.w3.org/XML/1998/namespace}id"
_LABELS = ("truth", "transcription", "label")
_INK = ("trace", "traceGroup", "traceView")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_OPENING = f"""<?xml version="1.0" encoding="UTF-8"?>
<ink xmlns="http://www.w3.org/2003/InkML">
<annotation type="penstream">{VERSION}</annotation>
<traceFormat>
<channel name="X" type="decimal" units="mm"/>
<channel name="Y" type="decimal" units="mm"/>
<channel name="T" type="decimal" units="ms"/>
<channel name="F" type="decimal" min="0" max="1"/>
</traceFormat>
"""


def read(source: Source) -> Iterator[Ink]:
    root = source.xml()
    if root.tag != "ink":
        raise ValueError(f"this XML is <{root.tag}>, and not InkML")
    document, of_all = _Document(root, source), _annotations(root)
    groups = [] if "text" in of_all else list(_labelled_groups(root))
    # What no labelled group holds comes last.
    for number, group in enumerate([*groups, root], 1):
        traces = document.unused_traces() if group is root else document.traces(group)
        if strokes := strokes_of(traces, document.per_mm):
            notes = of_all | _annotations(group)
            name = f"{source.name}:{number}" if groups else source.name
            yield Ink(notes.get("id", name), strokes, notes.get("text"), notes.get("writer"))


def write(inks: Iterable[Ink], suffix: str) -> Iterator[str]:
    size = 0
    for elements, line in enumerate(_lines(inks), _OPENING.count("<")):
        size += len(line.encode(errors="replace"))
        if size > MAX_XML_BYTES or elements > MAX_XML_ELEMENTS:
            raise PenstreamError(
                "that is more ink than one InkML file may hold: convert it to .jsonl or .csv"
            )
        yield line


def _lines(inks: Iterable[Ink]) -> Iterator[str]:
    yield _OPENING
    for ink in inks:
        yield "<traceGroup>\n"
        for kind, text in (("id", ink.id), ("truth", ink.text), ("writer", ink.writer)):
            if text is not None:
                yield f'<annotation type="{kind}">{escape(_NOT_XML.sub(" ", str(text)))}</annotation>\n'
        for stroke in ink.strokes:
            points = (f"{x} {y} {t_ms} {pressure}" for t_ms, x, y, pressure in rounded(stroke).tolist())
            yield f"<trace>{', '.join(points)}</trace>\n"
        yield "</traceGroup>\n"
    yield "</ink>\n"


def _annotations(element: Element) -> dict[str, str]:
    notes = {
        each.get("type", "").lower(): (each.text or "").strip() for each in element.findall("annotation")
    }
    text = next(filter(None, map(notes.get, _LABELS)), None)
    kept = {"id": notes.get("id"), "writer": notes.get("writer"), "text": text}
    return {key: value for key, value in kept.items() if value}


def _labelled_groups(parent: Element) -> Iterator[Element]:
    for group in parent:
        if group.tag in _INK and _annotations(group).keys() & {"id", "text"}:
            yield group
        elif group.tag in _INK:
            yield from _labelled_groups(group)


def _size(element: Element) -> int:
    return 1 + len(element) + len(element.text or "") // 20


class _Document:
    """Knows the context of each trace, and follows references."""

    def __init__(self, root: Element, source: Source) -> None:
        self._root, self._source = root, source
        self._named = {name: each for each in root.iter() if (name := each.get(_ID) or each.get("id"))}
        self._numbers = {each: number for number, each in enumerate(root.iter("trace"), 1)}
        self._contexts: dict[Element, Context] = {}
        self._used: set[Element] = set()
        self._work_left = MAX_REUSE * sum(map(_size, root.iter()))
        self._changes: dict[tuple[Context, Element], Context] = {}
        self._note_contexts(root, Context())
        self.per_mm = 1.0 if all(each.has_units for each in self._contexts.values()) else None

    def traces(self, element: Element) -> Iterator[Trace]:
        self._work_left -= _size(element)
        if self._work_left < 0:
            raise ValueError(f"its references repeat it over {MAX_REUSE} times, which is the limit")
        self._used.add(element)
        if element.tag == "trace":
            self._source.place = f"trace {self._numbers[element]}"
            context = self._contexts.get(element, Context())
            if context.is_writing and element.get("type") != "penUp":
                yield from decode(element.text or "", context)
        elif reference := element.get("traceDataRef"):
            yield from self._viewed(self._find(reference), element)
        else:
            for child in element:
                if child.tag in _INK:
                    yield from self.traces(child)

    def unused_traces(self) -> Iterator[Trace]:
        """In the order of writing. A view counts only where it shows what was merely defined."""
        defined = {each for group in self._root.findall("definitions") for each in group.iter()}
        for element in self._root.iter():
            if element in self._used or element in defined:
                continue
            reference = element.get("traceDataRef")
            if element.tag == "trace" or (reference and self._find(reference) in defined):
                yield from self.traces(element)

    def _viewed(self, target: Element, view: Element) -> Iterator[Trace]:
        first, last = view.get("from", "1"), view.get("to", "0")
        if not (first.isdecimal() and last.isdecimal()):
            raise ValueError("a traceView's from and to must be single numbers")
        chosen = slice(int(first) - 1, int(last) or None)
        if target.tag == "trace":
            yield from (part(trace, chosen) for trace in self.traces(target))
        elif chosen == slice(0, None):
            yield from self.traces(target)
        else:
            for child in [each for each in target if each.tag in _INK][chosen]:
                yield from self.traces(child)

    def _note_contexts(self, parent: Element, context: Context) -> None:
        for element in parent:
            if element.tag == "definitions":
                self._note_contexts(element, context)
            elif element.tag in ("context", "traceFormat", "inkSource") and parent is self._root:
                context = self._changed(context, element)
            elif element.tag == "trace":
                self._contexts[element] = self._changed(context, element)
            elif element.tag == "traceGroup":
                self._note_contexts(element, self._changed(context, element))

    def _changed(self, context: Context, element: Element) -> Context:
        """The context as an element leaves it, with all that it refers to and holds."""
        if (key := (context, element)) in self._changes:
            return self._changes[key]
        for attribute in ("contextRef", "inkSourceRef", "traceFormatRef", "brushRef"):
            if (reference := element.get(attribute)) and not reference.startswith("#Default"):
                context = self._changed(context, self._find(reference))
        if element.tag == "context":
            for child in element:
                context = self._changed(context, child)
        return self._changes.setdefault(key, context.changed_by(element))

    def _find(self, reference: str) -> Element:
        if (element := self._named.get(reference.removeprefix("#"))) is None:
            raise ValueError(f"it refers to {reference!r}, which it does not define")
        return element
