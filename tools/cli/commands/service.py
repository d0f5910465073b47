from pathlib import Path

import click

_system = click.option("--system", is_flag=True, help="The hardened units for a kiosk, not this user's own.")
_root = click.option(
    "--root", type=click.Path(path_type=Path), help="Only write or remove files, under this folder."
)


@click.group()
def command() -> None:
    """Install or remove the systemd units and udev rules."""


@command.command()
@_system
@click.option("--ibus", is_flag=True, help="The input method as well.")
@click.option("--kiosk", is_flag=True, help="The kiosk's web server as well.")
@_root
def install(system: bool, root: Path | None, **subscribers: bool) -> None:
    """Install, enable and start the daemon."""
    from penstream.tools.installer import Installer

    for path in Installer(system, root).install(name for name, wanted in subscribers.items() if wanted):
        click.echo(f"wrote {path}")


@command.command()
@_system
@_root
def uninstall(system: bool, root: Path | None) -> None:
    """Stop and remove the units. The config stays."""
    from penstream.tools.installer import Installer

    for path in Installer(system, root).uninstall():
        click.echo(f"removed {path}")


@command.command()
@_root
def udev(root: Path | None) -> None:
    """Let whoever sits at this machine open the pens. Run it as root."""
    from penstream.tools.installer import Installer

    for path in Installer(is_system=False, root=root).install_rules():
        click.echo(f"wrote {path}")
