"""An episode as chat content. Reinforcement learning and the exported chats share it, and so read alike."""

import PIL.Image

from scout_gym.task.calls import Json, ToolCall, frame_name
from scout_gym.task.dialogue import as_text, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.prompt import instructions_by_call
from scout_gym.task.scoring import all_mean_iou
from scout_gym.task.turns import Turns
from scout_gym.world.arrays import Image

Content = list[Json]


class Rollout:
    def __init__(self, episode: Episode, max_turns: int | None, coordinates: str) -> None:
        self.turns, self._coordinates = Turns(episode, max_turns), coordinates

    def start(self) -> Content:
        turns, episode = self.turns, self.turns.episode
        prompt = instructions_by_call(self._coordinates, episode.intrinsics, turns.max_turns)
        return [
            text_part(f"{prompt}\n\n{opening(turns)}\n{frame_name(0)}:"),
            _image_part(episode.start_image),
        ]

    def answer(self, call: ToolCall) -> Content:
        feedback = respond(self.turns, [call], self._coordinates)
        text = "\n".join(filter(None, [as_text(feedback.results[0].data), feedback.notice]))
        return [text_part(text), *map(_image_part, feedback.frames.values())]

    def score(self) -> float:
        return all_mean_iou(self.turns.episode.answer, self.turns.episode.submissions)


def text_part(text: str) -> Json:
    return {"type": "text", "text": text}


def _image_part(image: Image) -> Json:
    return {"type": "image", "image": PIL.Image.fromarray(image)}
