"""Wiring cen-memory into the programs that run agents: their config files, their hooks, and a check of it all."""
