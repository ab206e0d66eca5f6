"""Faster code: what can be chosen for a function, what the models make of that, and the orders for the plugin."""
