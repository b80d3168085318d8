"""The Causal Entanglement Memory engine."""
