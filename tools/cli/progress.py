"""Progress on standard error, where that is a terminal."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

Item = TypeVar("Item")


def with_progress(
    items: Iterable[Item],
    title: str,
    total: int | None = None,
    shown: bool = True,
    done: Callable[[Item], int] | None = None,
) -> Iterator[Item]:
    """`done` says how far an item is, for work that may not start at the beginning."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    hidden = not (shown and console.is_terminal)
    # No thread of its own: the work may fork.
    with Progress(
        *columns, console=console, transient=True, disable=hidden, auto_refresh=False, redirect_stdout=False
    ) as bar:
        task, drawn_s = bar.add_task(title, total=total), 0.0
        for count, item in enumerate(items, 1):
            yield item
            bar.update(task, completed=done(item) if done else count)
            if bar.get_time() - drawn_s > 0.1:
                bar.refresh()
                drawn_s = bar.get_time()
