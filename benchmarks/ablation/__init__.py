"""The shipped loop model against its variants and simpler learners, on one split."""
