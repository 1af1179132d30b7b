"""The labelled pictures that the models learn from, and what is synthesised on them."""
