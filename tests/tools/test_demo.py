def test_the_demo_reads_what_it_writes(cli):
    result = cli("demo", "--speed", 10)
    assert result.returncode == 0, result.stderr
    assert "drawn by penstream's own code" in result.stdout and "partial: " in result.stdout
    assert result.stdout.endswith("read:    السلام عليكم\n")
