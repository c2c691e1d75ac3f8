"""A mistake in the command gets one message, before any request or folder is made."""

import sys
from pathlib import Path

import pytest

from scout_gym.providers.endpoint import Endpoint

LOCAL = "--base-url", "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "gpt-6"), "takes PROVIDER:NAME"),
        (("--model", "antropic:claude"), "Did you mean 'anthropic'"),
        (("--model", "openai:"), "takes PROVIDER:NAME"),
        (("--model", "openai:x", "--agent", "random"), "not both"),
        (("--max-cost", 3), "--max-cost is for a model"),
        (("--check",), "--check is for a model"),
        (("--model", "openai:x", "--base-url", "localhost:8000"), "a whole address"),
        (("--model", "openai:x", "--base-url", "http://me:hunter2@127.0.0.1/v1"), "may hold no password"),
        (("--model", "google:x", "--base-url", "http://127.0.0.1/?key=hunter2"), "may hold no password"),
        (("--model", "openai:x", *LOCAL, "--price", "3"), "--price takes IN,OUT"),
        (("--model", "openai:x", *LOCAL, "--price", "nan,-1"), "--price takes IN,OUT"),
        (("--model", "openai:x", *LOCAL, "--max-cost", "nan"), "a number from 0"),
        (("--model", "openai:x", *LOCAL, "--effort", "lots"), "--effort for openai is none, minimal"),
        (("--model", "openai:x", *LOCAL, "--coordinates", "xy"), "pixels, xy1000, yx1000"),
        (("--model", "openai:x", *LOCAL, "--protocol", "paper"), "full or published"),
        (("--model", "openai:x", *LOCAL, "--protocol", "published", "--resolution", 64), "512 px frames"),
        (("--model", "openai:x", *LOCAL, "--prompt", "nowhere.txt"), "nowhere.txt does not exist"),
        (("--model", "openai:x", *LOCAL, "--top-p", 0), "over 0, and at most 1"),
        (("--model", "openai:x", *LOCAL, "--extra-body", "{top_k: 2}"), "takes a JSON object"),
        (("--model", "openai:x", *LOCAL, "--extra-body", '{"messages": []}'), "may not set 'messages'"),
        (("--model", "openai:x", *LOCAL, "--extra-body", '{"seed": 1}'), "made from --seed"),
        (("--model", "google:x", *LOCAL, "--extra-body", '{"a": 1}'), "not google"),
        (("--model", "openai:x", *LOCAL, "--cache-ttl", "1h"), "for an anthropic: model"),
        (("--keep-images", 3), "--keep-images is for a model"),
        (("--model", "hf:x", "--tool-mode", "native"), "its tools as text"),
    ],
)
def test_a_mistake_is_named(scout, blocks, options, message):
    done = scout("run", "--scene", blocks, *options)
    assert done.status == 2
    assert message in done.err
    assert "hunter2" not in done.err
    assert not Path("runs").exists()


@pytest.mark.parametrize("key", ["", "sk-hunter2 é"])
def test_a_missing_or_mangled_key_is_named_by_its_variable(key, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    with pytest.raises(ValueError, match="ANTHROPIC_API_KEY") as error:
        Endpoint("anthropic:x").key()
    assert "hunter2" not in str(error.value)


def test_azure_has_its_own_key_and_image_limit(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key\n")
    azure = Endpoint("openai:x", "https://example.openai.azure.com/openai/v1")
    assert (azure.key(), azure.usual_max_images(None)) == ("azure-key", 50)


@pytest.mark.parametrize(("flavour", "provider"), [("azure", "openai"), ("openrouter", "openai-chat")])
def test_resellers_set_ups_play_a_task(serve, run, monkeypatch, flavour, provider):
    monkeypatch.setattr(Endpoint, f"is_{flavour}", True)
    server = serve(provider)
    server.name, server.wire = "anthropic/claude-opus-5.5", server.wire.also_taking("reasoning", "usage")
    done = run(server, "--effort", "low")
    assert (done.status, server.turns) == (0, [1, 2, 3]), done.err
    assert server.answered[0].body["reasoning"]["effort"] == "low"


@pytest.mark.parametrize(
    ("model", "module", "extra"), [("openai:x", "genai_prices", "vlm"), ("hf:x", "torch", "hf")]
)
def test_a_missing_extra_is_named(scout, blocks, monkeypatch, model, module, extra):
    monkeypatch.delitem(sys.modules, "scout_gym.providers.local", raising=False)
    monkeypatch.setitem(sys.modules, module, None)
    done = scout("run", "--scene", blocks, "--model", model, *LOCAL * (extra == "vlm"))
    assert done.status == 2
    assert f'pip install ".[{extra}]"' in done.err
