"""Small rules over numbers: the lead metric, the findings and the requirements."""
