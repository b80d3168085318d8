"""The local page: static files, and the few calls that they make."""
