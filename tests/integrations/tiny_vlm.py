"""Runs the docs' TRL example, given as an argument, on a tiny random VLM whose replies are scripted.

The trainers, the chat template, the tool discovery and the tool loop are TRL's own.
"""

import json
import sys
from functools import partial
from pathlib import Path

import tokenizers
import transformers
import trl

IMAGE, SIDE_PX = "<|image_pad|>", 16
code, replies = sys.argv[1], json.loads(sys.argv[2])
template = (Path(trl.__file__).parent / "chat_templates" / "qwen3_vl.jinja").read_text()

words = tokenizers.ByteLevelBPETokenizer()
words.train_from_iterator([Path("chats/chats.jsonl").read_text()] * 2, vocab_size=1500, show_progress=False)
tokenizer = transformers.PreTrainedTokenizerFast(
    tokenizer_object=tokenizers.Tokenizer.from_str(words.to_str()),
    eos_token="<|im_end|>",
    pad_token="<|pad|>",
)
tokenizer.add_tokens(["<|im_start|>", "<|vision_start|>", "<|vision_end|>", IMAGE], special_tokens=True)
tokenizer.add_tokens(["<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"])
pictures = transformers.CLIPImageProcessorPil(size={"shortest_edge": SIDE_PX}, crop_size=SIDE_PX)
transformers.LlavaProcessor(
    pictures, tokenizer, 8, "default", template, IMAGE, num_additional_image_tokens=1
).save_pretrained("tiny")
small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
config = transformers.LlavaConfig(
    vision_config=transformers.CLIPVisionConfig(image_size=SIDE_PX, patch_size=8, **small),
    text_config=transformers.LlamaConfig(vocab_size=len(tokenizer), max_position_embeddings=2**15, **small),
    image_token_index=tokenizer.convert_tokens_to_ids(IMAGE),
    vision_feature_layer=-1,
)
transformers.LlavaForConditionalGeneration(config).save_pretrained("tiny")

prompts = []


def scripted(self, prompt_ids, *rest, **more):
    """The first rollout of the group gives each reply in turn; the second only looks."""
    prompts.append([tokenizer.decode(ids) for ids in prompt_ids])
    turn = len(prompts) - 1
    calls = [
        (replies[turn] if turn < len(replies) and (n == 0 or turn == 0) else [])
        for n in range(len(prompt_ids))
    ]
    tags = [
        [f"<tool_call>\n{json.dumps({'name': n, 'arguments': a})}\n</tool_call>" for n, a in c] for c in calls
    ]
    return [tokenizer.encode(("\n".join(t) or "Done.") + "<|im_end|>") for t in tags], None, None


one_step = {"use_cpu": True, "bf16": False, "max_steps": 1, "logging_steps": 1, "report_to": "none"}
one_step |= {"gradient_checkpointing": False, "save_strategy": "no"}
trl.SFTConfig = partial(trl.SFTConfig, per_device_train_batch_size=1, **one_step)
trl.GRPOConfig = partial(trl.GRPOConfig, per_device_train_batch_size=2, num_generations=2, **one_step)
trl.GRPOTrainer._generate_single_turn = scripted
names = {}
exec(code.replace("Qwen/Qwen3-VL-2B-Instruct", "tiny"), names)

trainer = names["trainer"]
found = {
    "tools": [transformers.utils.get_json_schema(tool) for tool in trainer.tools],
    "prompts": prompts,
    "rewards": [environment.get_reward() for environment in trainer.environments],
    "sft": names["warm_up"].state.log_history[0],
    "grpo": trainer.state.log_history[0],
}
Path("found.json").write_text(json.dumps(found))
