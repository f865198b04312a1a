"""Which threshold suits the purpose, and what would it do?"""
