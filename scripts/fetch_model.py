"""Downloads the small model that one test talks to, and writes it in llama.cpp's format.

Usage: fetch_model.py FILE. Its makers publish this size as safetensors, and llama.cpp's own
converter needs PyTorch.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]

Tensor = NDArray[np.float32]


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """A safetensors file is the length of a JSON index, the index, and the numbers."""
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    index = json.loads(content[8:start])
    index.pop("__metadata__", None)
    for name, entry in index.items():
        first, last = (start + offset for offset in entry["data_offsets"])
        # A bfloat16 is the upper half of a float32.
        halves = np.frombuffer(content[first:last], "<u2").reshape(entry["shape"])
        yield name, (halves.astype(np.uint32) << 16).view(np.float32)


def interleave(weights: Tensor, heads: int) -> Tensor:
    """llama.cpp rotates neighbouring rows of a head together; transformers pairs its halves."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokens(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    added = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], path: Path) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, stored in read_tensors(path):
        layer = name.removesuffix(".weight")
        heads = rotated.get(layer.rpartition(".")[2])
        weights = interleave(stored, heads) if heads else stored
        narrowed = weights.astype(np.float16) if weights.ndim > 1 else weights
        writer.add_tensor(f"{names[layer]}.weight", narrowed)


def main(target: Path) -> None:
    with TemporaryDirectory(dir=target.parent) as folder:
        config_file, tokenizer_file, weights_file = (
            Path(hf_hub_download(REPOSITORY, name, revision=REVISION, cache_dir=folder))
            for name in FILES
        )
        config = json.loads(config_file.read_bytes())
        draft = Path(folder, "model.gguf")
        writer = gguf.GGUFWriter(draft, "llama")
        add_shape(writer, config)
        add_tokens(writer, config, json.loads(tokenizer_file.read_bytes()))
        add_weights(writer, config, weights_file)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        draft.replace(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
