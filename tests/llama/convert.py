"""Writes all-MiniLM-L6-v2 as a GGUF file, which is what llama.cpp serves."""

import json
import sys
import urllib.request

import gguf
import safetensors.numpy

MODEL = "https://huggingface.co/sentence-transformers/all-MiniLM-L6-v2/resolve/main"


def fetch(name: str) -> bytes:
    with urllib.request.urlopen(f"{MODEL}/{name}", timeout=300) as reply:
        content: bytes = reply.read()
    return content


def piece(token: str) -> str:
    """llama.cpp marks the start of a word, where BERT marks what continues one."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else f"\u2581{token}"


def convert(path: str) -> None:
    config = json.loads(fetch("config.json"))
    ids: dict[str, int] = json.loads(fetch("tokenizer.json"))["model"]["vocab"]
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_tokenizer_model("bert")
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_token_list([piece(token) for token in sorted(ids, key=ids.__getitem__)])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in safetensors.numpy.load(fetch("model.safetensors")).items():
        own_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if own_name and not name.startswith("pooler."):
            writer.add_tensor(own_name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1])
