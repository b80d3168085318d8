"""What is built on stored memories: context, causes, sleep and analogy."""
