"""The result as documents: HTML, PDF, Markdown, JSON and the terminal summary."""
