"""The `kerbwatch eval` commands."""
