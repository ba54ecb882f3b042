"""`python -m dryrank`."""

from dryrank.cli.main import main

main()
