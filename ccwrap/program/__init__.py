"""Read IR: functions, hashes, loops and graphs. Training and inference share this code."""
