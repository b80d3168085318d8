"""The log of a vault and the bytes derived from it."""
