"""Memories on their way in and out: importers, exports and sync."""
