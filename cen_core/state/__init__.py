"""What is derived from a vault's log, and the `View` through which the other parts read it."""
