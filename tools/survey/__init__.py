"""Time and peak memory of the public calls, commands and requests, and how they grow."""
