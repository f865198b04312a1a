"""The findings. A rule gives a code, a severity and the numbers behind it; the sentences are in templates/."""
