"""An alphabet taught from images of Devanagari reads other writers' images, and ink from another source."""

from collections.abc import Iterator
from pathlib import Path

from penstream.tools.experiments import Result
from penstream.tools.experiments._alphabets import (
    by_writers,
    images,
    omniglot,
    other_writers,
    reported_writers,
    results,
    trials,
)

# What the set's authors published, and the target.
GROUPS = {"consonants": (0.80, 0.90), "vowels": (0.86, 0.93), "numerals": (0.94, 0.97)}
FOLDS = 3


def run(data: Path) -> Iterator[Result]:
    groups = {name: images(data, "nhcd_devanagari", lambda row, n=name: row["group"] == n) for name in GROUPS}  # type: ignore[misc]
    reported = reported_writers(each for group in groups.values() for each in group)
    for name, figures in GROUPS.items():
        yield from results(name, other_writers(groups[name], reported, FOLDS), *figures)

    letters, ink = groups["consonants"] + groups["vowels"], omniglot(data, "Sanskrit")
    known = {each.text for each in letters}
    tested = [each for each in by_writers(ink, reported_writers(ink))[0] if each.text in known]
    yield from results(f"Omniglot's Sanskrit ink, among {len(known)} letters", trials(letters, tested))
