"""A network on the CPU, shown only the parts of the picture that matter."""
