"""The MCP tools: schemas, descriptions and replies that fit a host."""

EVERYDAY = (
    "cen_memory_context",
    "cen_memory_retrieve_v2",
    "memory_safe_store",
    "memory_verify",
    "laap_after_turn",
    "memory_forget",
)
"""What `install` gives an agent, since every schema takes room in every context."""
