"""Apply a Plan, and refuse what could change a result."""
