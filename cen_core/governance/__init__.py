"""What may go in, what it makes outdated, and what must leave."""
