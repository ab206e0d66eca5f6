"""Real functions from Debian's source packages, each with a driver that is found by probing it."""
