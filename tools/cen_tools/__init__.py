"""The MCP tools: schemas, descriptions and replies that fit a host."""
