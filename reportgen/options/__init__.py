"""What was asked: one table of options, filled from flags, keywords or reportgen.toml."""
