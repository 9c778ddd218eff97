"""The sections of search.py."""
