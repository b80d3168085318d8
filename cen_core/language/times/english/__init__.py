"""The English time rules: their words, what each kind of phrase means, and the table that joins the two."""
