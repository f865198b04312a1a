"""Spellings to classes."""
