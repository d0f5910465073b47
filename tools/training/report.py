"""What `penstream eval` says about a set of trials."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from statistics import mean
from typing import Any

from penstream.tools.training.scoring import (
    Trial,
    by_writer,
    calibration_error,
    confusions,
    error_of,
    share_right,
)

LETTERS_SHOWN = 15


def _figures(trials: Sequence[Trial]) -> dict[str, Any]:
    return {"samples": len(trials), "character_error": error_of(trials), "right": share_right(trials)}


def summarize(trials: Sequence[Trial], seen_labels: Collection[str] | None) -> dict[str, Any]:
    writers = {name: _figures(group) for name, group in sorted(by_writer(trials).items())}
    report = _figures(trials) | {"calibration_error": calibration_error(trials)}
    report["mean_over_writers"] = {
        key: mean(each[key] for each in writers.values()) for key in ("character_error", "right")
    }
    if unseen := [trial for trial in trials if seen_labels is not None and trial.label not in seen_labels]:
        report["unseen_labels"] = _figures(unseen)
    if trials[0].matched is not None:
        report["no_match"] = mean(not trial.matched for trial in trials)

    written = Counter("".join(trial.label for trial in trials))
    letters: dict[str, Counter[str]] = {}
    for (letter, read_as), count in confusions(trials).most_common():
        letters.setdefault(letter, Counter())[read_as] = count
    by_errors = sorted(letters.items(), key=lambda item: -item[1].total())
    report["writers"] = writers
    report["letters"] = {
        letter: {"written": written[letter], "read_as": dict(read)} for letter, read in by_errors
    }
    return report


def as_lines(report: dict[str, Any]) -> Iterator[str]:
    def row(name: str, figures: dict[str, Any]) -> str:
        error, right = figures["character_error"], figures["right"]
        return f"{name[:24]:24}{figures.get('samples', ''):>8}{error:>17.2%}{right:>9.2%}"

    def shown(letter: str) -> str:
        # Isolates keep Arabic letters from turning the row round.
        return {"": "nothing", " ": "space"}.get(letter, f"\u2068{letter}\u2069")

    yield f"{'':24}{'samples':>8}{'character error':>17}{'right':>9}"
    yield row("all", report)
    yield from (
        row(key.replace("_", " "), report[key])
        for key in ("mean_over_writers", "unseen_labels")
        if key in report
    )
    yield ""
    yield from (
        f"{key.replace('_', ' ')} {report[key]:.2%}"
        for key in ("calibration_error", "no_match")
        if key in report
    )
    yield "\nBy writer"
    yield from (row(name, figures) for name, figures in report["writers"].items())
    yield "\nBy letter: times wrong, times written, and what it was read as"
    for letter, counts in list(report["letters"].items())[:LETTERS_SHOWN]:
        read_as = ", ".join(f"{shown(other)} {count}" for other, count in list(counts["read_as"].items())[:4])
        yield f"{sum(counts['read_as'].values()):>6}{counts['written']:>8}  {shown(letter)}: {read_as}"
