"""The model's two halves: one for pictures and one for text."""

from collections.abc import Callable
from typing import Any

import torch

import vsbench
from vsbench import Array

MODEL = "google/siglip-base-patch16-224"
SIZE, WIDTH, TOKENS = 224, 768, 64


def _tower(name: str, device: str) -> Any:
    try:
        import transformers
    except ImportError as error:
        raise vsbench.VsbenchError("SigLIP needs the text extra: pip install '.[text]'") from error
    config, _ = (vsbench.hub_file(MODEL, file) for file in ("config.json", "model.safetensors"))
    logging: Any = transformers.logging
    verbosity = logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # it would list the other half's weights as unused
    try:
        return getattr(transformers, name).from_pretrained(config.parent).to(device).eval()
    finally:
        logging.set_verbosity(verbosity)


def image_encoder(device: str) -> vsbench.Encoder:
    network = _tower("SiglipVisionModel", device)

    @torch.inference_mode()
    def encode(frames: Array) -> Array:
        pixels = torch.from_numpy(frames).to(device).permute(0, 3, 1, 2) / 127.5 - 1
        features: Array = network(pixel_values=pixels).pooler_output.cpu().numpy()
        return features

    return vsbench.Encoder(MODEL, (SIZE, SIZE), encode)


def text_encoder(device: str) -> Callable[[str], Array]:
    network = _tower("SiglipTextModel", device)
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(vsbench.hub_file(MODEL, "tokenizer.json")))
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(length=TOKENS, pad_id=tokenizer.token_to_id("</s>"))  # as in training

    @torch.inference_mode()
    def encode(text: str) -> Array:
        ids = torch.tensor([tokenizer.encode(text.lower()).ids], device=device)
        row: Array = network(input_ids=ids).pooler_output[0].cpu().numpy()
        return row

    return encode
