"""Who is measured, and the environment variables that suit each best."""

import os
from typing import NamedTuple

OURS, OURS_SMOOTH = "scout_gym", "scout_gym, anti-aliased"

# One thread does the most per CPU-second, and llvmpipe frees and allocates large blocks every frame.
LLVMPIPE = {
    "LP_NUM_THREADS": "0",
    "MALLOC_TRIM_THRESHOLD_": "1000000000",
    "MALLOC_MMAP_THRESHOLD_": "33000000",
    "MESA_NO_ERROR": "1",
    "LIBGL_ALWAYS_SOFTWARE": "1",
}


class Peer(NamedTuple):
    package: str
    factory: str
    variables: dict[str, str]


PEERS = {
    "moderngl": Peer("moderngl", "opengl:OpenGL", LLVMPIPE),
    "moderngl, threaded": Peer(
        "moderngl", "opengl:OpenGL", LLVMPIPE | {"LP_NUM_THREADS": str(os.cpu_count())}
    ),
    "MuJoCo": Peer("mujoco", "mujoco:MuJoCo", LLVMPIPE | {"MUJOCO_GL": "egl"}),
    "SAPIEN": Peer("sapien", "sapien:Sapien", LLVMPIPE),
    "habitat-sim": Peer("habitat_sim", "habitat:Habitat", LLVMPIPE),
}
