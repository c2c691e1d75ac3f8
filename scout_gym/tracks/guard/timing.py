"""How a clip is cut up."""

CHUNK_S = 0.5
CHUNKS = 10
FRAMES_PER_CHUNK = 5
FRAMES = CHUNKS * FRAMES_PER_CHUNK
FRAMES_PER_S = 10
RESOLUTION = (512, 384)


def frame_numbers(chunk: int, count: int) -> list[int]:
    """`count` frames of a chunk, evenly spaced and ending with its last."""
    first = chunk * FRAMES_PER_CHUNK
    return [first + -(-FRAMES_PER_CHUNK * n // count) - 1 for n in range(1, count + 1)]
