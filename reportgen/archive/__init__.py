"""The JSON that every report carries: writing it, and reading an earlier one back."""
