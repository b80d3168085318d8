"""The embedder, the judge and the reranker, and the process that they run in."""
