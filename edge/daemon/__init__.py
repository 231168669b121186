"""The working loop, and all that concerns the process. The clocks are read here, and nowhere in the pipeline."""
