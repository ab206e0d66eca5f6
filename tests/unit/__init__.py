"""Tests of one part, in this process. Together they take under a minute."""
