"""Sleep: the judge's backlog, episodes that settle into semantic memory, and strengths."""
