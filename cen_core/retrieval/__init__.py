"""The four retrieval layers and the pipeline that adds them up."""
