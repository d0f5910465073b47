from penstream.tools.cli.main import main

main(prog_name="penstream")
