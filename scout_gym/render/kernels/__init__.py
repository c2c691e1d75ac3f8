"""The rasterizer's compiled code. `frame.py` is the entry point and lists the stages."""
