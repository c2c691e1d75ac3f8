"""`hf:`, on a tiny model with random weights. Its replies are noise, which the loop must survive."""

import pytest

from scout_gym.providers.client import connect
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import TooLarge
from scout_gym.providers.messages import Picture, Reply, Request, UserMessage
from scout_gym.task.episode import Episode
from tests.vlm.conftest import blocks_scene, rows, scores

TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
    "{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}\n{% endfor %}assistant:"
)


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    import tokenizers
    import torch

    folder = tmp_path_factory.mktemp("tiny model")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "lorem": 1, "ipsum": 2}, "?"))
    words.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="?")
    images = transformers.Idefics3ImageProcessor(
        size={"longest_edge": 128}, max_image_size={"longest_edge": 32}
    )
    processor = transformers.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.Idefics3Config(
        vision_config=sizes | {"image_size": 32, "patch_size": 8},
        text_config=sizes | {"vocab_size": len(tokenizer), "max_position_embeddings": 2000},
        image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
        pad_token_id=0,
    )
    torch.manual_seed(0)
    model = transformers.Idefics3ForConditionalGeneration(config)
    model.generation_config.suppress_tokens = [0, *range(3, len(tokenizer))]
    model.generation_config.eos_token_id = None
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return f"hf:{folder}"


def test_a_local_model_plays_to_the_end_and_its_noise_scores_zero(scout, blocks, tiny_model):
    options = "--scene", blocks, "--out", "out", "--max-output-tokens", 4, "--json"
    found = scores(scout("run", "--model", tiny_model, *options))
    assert (found["tasks"]["blocks"]["ending"], found["macro"]["all_mean_iou"]) == ("no_calls", 0)
    replies = [row["reply"] for row in rows("agent_trace.jsonl") if "reply" in row]
    assert [len(reply["text"].split()) for reply in replies] == [4, 4, 4]
    assert "<tool_call>" in rows("journal.jsonl")[0]["system"]


def test_it_is_shown_each_picture_once_and_knows_when_its_context_is_full(tiny_model):
    backend = connect(Endpoint(tiny_model, max_output_tokens=1))
    picture = Picture.jpeg(Episode(blocks_scene(), 64).start_image)

    def tokens(*messages):
        return backend.send(Request("", messages)).usage.input_tokens

    with_two, with_one = tokens(UserMessage([picture, picture])), tokens(UserMessage([picture]))
    assert with_two - with_one == 4 + 3  # Its patches, and the tokens that frame them.
    assert tokens(UserMessage([picture]), Reply(text="<image>"), UserMessage(["Go on."])) > with_one
    with pytest.raises(TooLarge):
        tokens(UserMessage(["word " * 2000]))


def test_a_folder_that_holds_no_model_is_a_clear_error(scout, blocks, tmp_path):
    pytest.importorskip("transformers")
    done = scout("run", "--model", f"hf:{tmp_path}", "--scene", blocks)
    assert done.status == 2
    assert "could not be loaded as a vision-language model" in done.err
