"""The `Writer`, through which everything reaches a vault's log."""
