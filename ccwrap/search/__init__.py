"""Searches over whole numbers. They propose points and are told their costs. Only `recipes` knows of compilers."""
