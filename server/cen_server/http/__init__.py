"""The server over HTTP: the transports, and the gate in front of every route."""
