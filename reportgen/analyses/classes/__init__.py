"""How does it do class by class, grade by grade, or label by label?"""
