"""A VLM agent on any OpenAI-compatible server: python vlm_agent.py MODEL [BASE_URL [SCENE]]"""

import base64
import sys

import cv2
import gymnasium as gym
from openai import OpenAI

from scout_gym.wrappers import VLMWrapper

model, base_url, scene = sys.argv[1:] + [None, "http://localhost:8000/v1", "val/0"][len(sys.argv) - 1 :]
client = OpenAI(base_url=base_url)  # It reads OPENAI_API_KEY; for a local server, set that to anything.
env = VLMWrapper(gym.make("SpatialScout-v0", scene=scene), max_turns=20)
observation, info = env.reset(seed=0)
messages, over = [], False

while not over:
    content = [{"type": "text", "text": observation["text"]}]
    for image in observation["images"]:
        jpeg = base64.b64encode(cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1]).decode()
        content.append({"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg}"}})
    messages.append({"role": "user", "content": content})
    reply = client.chat.completions.create(model=model, messages=messages).choices[0].message.content
    messages.append({"role": "assistant", "content": reply or "(no reply)"})
    observation, reward, over, _, info = env.step(reply)

print(f"{info['ending']} after {info['turn']} turns: mean IoU {reward:.3f}")
