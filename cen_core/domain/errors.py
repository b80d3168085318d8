"""The errors that a caller can act on. Each message names the cause and never quotes a memory."""


class CenError(Exception):
    """The base of every error that the engine raises on purpose."""


class InputError(CenError, ValueError):
    """An argument or a setting is wrong. Nothing was written."""


class StorageError(CenError):
    """A vault could not be read or written. A failed write leaves nothing behind."""


class ModelError(CenError):
    """A model is switched off, still loading, or has failed."""

    retry_after: float = 0
    """The seconds that a remote model asked to be left alone for."""
