"""The mapper's memory. Everything is in the map frame: z is the vertical, and x and y run along the walls."""

from typing import Any

import numpy as np

from scout_gym._jit.memory import layout
from scout_gym.mapping.detection import OUTLINE_POINTS

Record = Any

BOX_PLANES = 4
QUICK_PLANES = 10
MOST_PLANES = 14
# NumPy integers, since Numba compiles a kernel again for each Python integer that it is passed.
QUICK_TERMS: Any = np.int64(8)
"""Centre (3), half size (3), and how round the shape is from above and from the side."""
ALL_TERMS = QUICK_TERMS + 12
"""And how far each of the box's twelve edges is cut away."""
MOST_MEMBERS = 128
YAW_BINS = 90
NONE = -1


SIGHTING = layout(
    category=int,
    frame=int,
    confidence=float,
    outlined=bool,
    pixels=(float, (OUTLINE_POINTS, 2)),  # For a bare box, the middles of its sides.
    origin=(float, 3),
    axes=(float, (3, 3)),  # The camera's forward, left and up, as rows.
    ray=(float, 3),  # Through the middle.
    spread=float,  # Half the angle that it spans.
    planes=int,
    normals=(float, (MOST_PLANES, 3)),  # Outward, of planes through the camera that touch the outline.
    cut=(np.uint8, MOST_PLANES),  # It touches at the frame's edge, so the object may go on.
    earlier=int,  # The category's previous sighting.
    track=int,
    hold=float,  # How firmly that track has it.
)
"""A detection, placed in space."""

TRACK = layout(
    category=int,  # NONE once it has been dropped.
    shape=(float, ALL_TERMS),
    covariance=(float, (QUICK_TERMS, QUICK_TERMS)),
    anchor=(float, 3),  # Where it is taken to be until views from two places say better.
    views=int,
    support=float,  # Its sightings' scores, counting each viewpoint once.
    stale=bool,  # It has lost a sighting since its last fit.
)
"""The sightings that are taken for one object, and the shape that fits them."""

CATEGORY = layout(latest=int, touched=bool, refined=bool)

ENTITY = layout(
    category=int,
    track=int,
    views=int,
    centre=(float, 3),
    half_size=(float, 3),
    face_sigma=(float, (2, 3)),
)

STATE = layout(
    width=float,
    height=float,
    focal_px=float,
    noise_px=float,
    radius_m=float,
    axes=(float, (3, 3)),  # The map frame's, as columns in the task frame.
    sighting_count=int,
    track_count=int,
    next_yaw_check=int,  # The count of sightings at which the walls' direction is next looked at.
    yaw_votes=(float, YAW_BINS),
    # The rest is working memory.
    rays=(float, (OUTLINE_POINTS, 3)),
    slopes=(float, ALL_TERMS),
    gradient=(float, ALL_TERMS),
    matrix=(float, (ALL_TERMS, ALL_TERMS)),
    member_count=int,
    members=(int, MOST_MEMBERS),
    scores=(float, MOST_MEMBERS),
)
