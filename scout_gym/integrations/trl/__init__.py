"""Fine-tuning a VLM with TRL, which this package never imports.

Provisional: TRL marks `environment_factory` as experimental, and these names will follow it if it changes.
"""

from scout_gym.integrations.trl.chats import read_chats
from scout_gym.integrations.trl.curriculum import curriculum
from scout_gym.integrations.trl.environment import ScoutEnvironment

__all__ = ["ScoutEnvironment", "curriculum", "read_chats"]
