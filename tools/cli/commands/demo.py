import click


@click.command()
@click.option("--text", default="السلام عليكم", show_default=True, help="The Arabic text to write.")
@click.option("--speed", type=click.FloatRange(min=0.1), default=1.0, help="How many times faster to write.")
def command(text: str, speed: float) -> None:
    """Watch an emulated pen write, and the daemon read it."""
    from penstream.tools.demo import run_demo

    run_demo(text, speed)
