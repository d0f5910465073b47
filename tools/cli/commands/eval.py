import heapq
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from penstream.tools.cli.reading import FILE, InkFiles, language_options

if TYPE_CHECKING:
    from penstream.daemon.recognition.language import Language

WORST_SHOWN = 30


@click.command()
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option("--train", type=FILE, multiple=True, help="Also score the labels that this file lacks.")
@click.option("--same", metavar="CHARS", multiple=True, help="Count these characters as one, such as o0.")
@click.option(
    "--disturb",
    metavar="KIND",
    help="Change the ink first: 3mm, 50mm, 40hz, 500hz, uphill, downhill, jitter, hooks or spikes.",
)
@click.option("--worst", type=FILE, help="Draw the worst cases in this .svg or .png.")
@click.option("--json", "as_json", is_flag=True, help="Everything, as one JSON object.")
@language_options
def command(
    files: tuple[Path, ...],
    train: tuple[Path, ...],
    same: tuple[str, ...],
    disturb: str | None,
    worst: Path | None,
    as_json: bool,
    language: "Language",
) -> None:
    """Score recognition against the labels in files.

    With a lexicon, the best entry counts whether or not it is a match.
    """
    import numpy as np

    from penstream.daemon.alphabets.drawings import symbol_text
    from penstream.tools.cli.progress import with_progress
    from penstream.tools.corpus import recognize_all
    from penstream.tools.picture import Panel, save_picture
    from penstream.tools.training import scoring
    from penstream.tools.training.disturb import DISTURBANCES
    from penstream.tools.training.report import as_lines, summarize
    from penstream.tools.training.scoring import Trial

    if disturb and disturb not in DISTURBANCES:
        raise click.BadParameter(f"choose from {', '.join(DISTURBANCES)}", param_hint="--disturb")
    fold: Callable[[str], str] = (
        symbol_text if language.symbols else scoring.fold
    )  # A and a may be two symbols
    alike = {ord(each): group[0] for group in map(fold, same) for each in group}
    with InkFiles(train) as inks:
        seen = {fold(ink.text).translate(alike) for ink in inks if ink.text} if train else None
    rng = np.random.default_rng(0)
    trials: list[Trial] = []
    worst_cases: list[tuple[int, int, Panel]] = []
    with InkFiles(files) as inks:
        labelled = (ink for ink in inks if ink.text and ink.strokes)
        if disturb:
            labelled = (replace(ink, strokes=DISTURBANCES[disturb](ink.strokes, rng)) for ink in labelled)
        for ink, reading in with_progress(recognize_all(labelled, language), "Reading"):
            is_unmatched = reading.matched is False and reading.alternatives
            text, confidence = reading.alternatives[0] if is_unmatched else reading[:2]
            label, folded = fold(ink.text or "").translate(alike), fold(text).translate(alike)
            trials.append(Trial(label, folded, ink.writer, confidence, reading.matched))
            if worst and label != folded:
                panel = Panel(ink.strokes, reading, [f"{ink.id}, label: {ink.text}", f"read as: {text}"])
                worst_cases = heapq.nlargest(
                    WORST_SHOWN, [*worst_cases, (trials[-1].edits, -len(trials), panel)]
                )
        if not trials:
            raise click.ClickException("the files hold no labelled sample to score")
        report = summarize(trials, seen)
        click.echo(json.dumps(report, ensure_ascii=False) if as_json else "\n".join(as_lines(report)))
        if worst:
            save_picture(worst, [panel for *_, panel in worst_cases])
