"""A reader for each format that can be imported. Each is a generator that holds one conversation at a time."""
