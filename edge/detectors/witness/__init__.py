"""The second witness: what differs from the empty street, joined to what a network finds."""
