"""Searches over whole numbers. They propose points and are told their costs, and know nothing of compilers."""
