"""The GPU's renderer: a ray caster with a thread for each pixel, which draws what the rasterizer draws.

`bvh` builds trees and `packing` lays out scenes, on the CPU. `tracing` and `shading` are the kernels, and
`caster` launches them. They also compile for the CPU, which is how they are tested.
"""
