from pathlib import Path

import click

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


@click.command()
@click.option("--config", "config_path", type=click.Path(path_type=Path), help="The daemon's config file.")
@click.option("--pen", "pen_urls", multiple=True, metavar="URL", help="Check this pen, not the config's.")
def command(config_path: Path | None, pen_urls: tuple[str, ...]) -> None:
    """Say what is wrong, and how to mend it.

    It checks the pens, Bluetooth, the model and the cache, and opens no port. A problem exits with 1.
    """
    from penstream.tools.doctor import examine

    is_sound = True
    for level, text in examine(config_path, pen_urls):
        click.echo(f"{click.style(f'{level:8}', _COLOURS[level])}{text}")
        is_sound &= level != "problem"
    raise SystemExit(0 if is_sound else 1)
