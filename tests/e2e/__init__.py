"""Tests that build and run programs, and use ccwrap as a user does."""
