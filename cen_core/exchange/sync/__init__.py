"""Hologram sync: the same vault on several devices, through any folder that they share."""
