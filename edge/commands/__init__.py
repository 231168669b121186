"""One module for each `kerbwatch` command. Each imports its heavy parts late, so that `--help` is quick."""
