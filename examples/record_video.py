"""Record the shipped explorer: `python examples/record_video.py [FILE] [SCENE]`.

The file's ending chooses the format: .mp4, or .gif or .webp for a web page.
"""

import sys

import cv2
import gymnasium as gym
from PIL import Image

from scout_gym.explorers import load_explorer

path = sys.argv[1] if len(sys.argv) > 1 else "explorer.mp4"
scene = sys.argv[2] if len(sys.argv) > 2 else "val/10"
frames_per_second = 2

env = gym.make("SpatialScoutExplore-v0", scene=scene, render_mode="rgb_array")
observation, info = env.reset(seed=0)
policy, frames, over = load_explorer().policy(), [env.render()], False
while not over:
    observation, _, over, _, info = env.step(policy(observation))
    frames.append(env.render())

if path.endswith((".gif", ".webp")):
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, duration=1000 // frames_per_second, loop=0)
else:
    video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), frames_per_second, frames[0].shape[1::-1])
    if not video.isOpened():
        sys.exit(f"OpenCV cannot write {path}. Check its folder, or name a .gif file.")
    for frame in frames:
        video.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    video.release()
print(f"{path}: {len(frames)} frames, all-target mean IoU {info['all_mean_iou']:.3f}")
