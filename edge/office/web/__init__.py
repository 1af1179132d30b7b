"""The office's pages: the report's own, with the live parts and the forms added."""
