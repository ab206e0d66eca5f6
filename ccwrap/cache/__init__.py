"""Objects, plans and counters on disk. All of it is disposable."""
