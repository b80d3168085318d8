"""The processes: stdio and HTTP servers, and the command."""
