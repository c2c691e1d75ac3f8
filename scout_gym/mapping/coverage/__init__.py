"""Where the camera has looked, where walls probably are, and what a view would show. From tool results alone.

All of it is in the level frame: the origin at the start, x along its heading, y to its left, z vertical.
"""
