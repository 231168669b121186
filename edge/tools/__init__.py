"""What the commands other than `run` do: replay, bench, doctor, setup and evaluation."""
