"""The frozen result. Plots, templates and the JSON all show this, and compute nothing of their own."""
