"""Whether torch gains from bfloat16 on this CPU. Where it is emulated, it is far slower than float32."""


def has_bfloat16() -> bool:
    import torch

    # Releases of torch that cannot say are taken to mean no.
    abilities: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
