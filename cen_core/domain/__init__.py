"""What every other part speaks of: atoms, records, inputs, replies, settings and errors."""
