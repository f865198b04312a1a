"""Is it better than another model on the same rows?"""
