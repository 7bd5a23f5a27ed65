"""From files and arrays to grey planes, their gradients and their backdrops."""
