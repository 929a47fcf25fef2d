"""The built graphs against SigLIP's definition, written out in plain NumPy."""

import numpy as np
import pytest
from PIL import Image
from sentencepiece import SentencePieceProcessor

from kairos.sight.layout import TOKENIZER
from kairos.sight.towers import Towers
from tests.servers.hub import LAYERS, WIDTH, tiny_weights

WEIGHTS = tiny_weights()


def linear(name, rows):
    return rows @ WEIGHTS[f"{name}.weight"].T + WEIGHTS[f"{name}.bias"]


def norm(name, rows):
    centred = rows - rows.mean(-1, keepdims=True)
    return centred / centred.std(-1, keepdims=True) * WEIGHTS[f"{name}.weight"] + WEIGHTS[f"{name}.bias"]


def mlp(name, rows):
    hidden = linear(f"{name}.fc1", rows)
    return linear(f"{name}.fc2", hidden / 2 * (1 + np.tanh(0.7978846 * (hidden + 0.044715 * hidden**3))))


def attention(queries, keys, values):
    heads = []
    for head in (slice(start, start + 64) for start in range(0, WIDTH, 64)):
        shares = np.exp(queries[:, head] @ keys[:, head].T / 8)
        heads.append(shares / shares.sum(-1, keepdims=True) @ values[:, head])
    return np.hstack(heads)


def encoder(tower, rows):
    rows = rows + WEIGHTS[f"{tower}.embeddings.position_embedding.weight"]
    for layer in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
        normalised = norm(f"{layer}.layer_norm1", rows)
        parts = (linear(f"{layer}.self_attn.{part}_proj", normalised) for part in "qkv")
        rows = rows + linear(f"{layer}.self_attn.out_proj", attention(*parts))
        rows = rows + mlp(f"{layer}.mlp", norm(f"{layer}.layer_norm2", rows))
    return rows


def assert_same_direction(vector, expected):
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-4)
    assert vector @ expected / np.linalg.norm(expected) > 0.999


def test_a_pictures_vector_is_the_unquantised_models(built):
    squares = np.random.default_rng(2).integers(0, 256, (5, 7, 3), np.uint8)
    image = Image.fromarray(squares).resize((224, 224), Image.Resampling.NEAREST)
    pixels = (np.asarray(image) / 127.5 - 1).reshape(14, 16, 14, 16, 3)
    embedding, head = "vision_model.embeddings.patch_embedding", "vision_model.head"
    patches = np.einsum("yixjc,ocij->yxo", pixels, WEIGHTS[f"{embedding}.weight"]).reshape(-1, WIDTH)
    rows = norm(
        "vision_model.post_layernorm", encoder("vision_model", patches + WEIGHTS[f"{embedding}.bias"])
    )
    matrices, biases = (
        np.split(WEIGHTS[f"{head}.attention.in_proj_{each}"], 3) for each in ("weight", "bias")
    )
    sources = zip((WEIGHTS[f"{head}.probe"][0], rows, rows), matrices, biases, strict=True)
    pooled = linear(f"{head}.attention.out_proj", attention(*(x @ w.T + b for x, w, b in sources)))
    expected = pooled + mlp(f"{head}.mlp", norm(f"{head}.layernorm", pooled))
    assert_same_direction(Towers(built).of_picture(image), expected[0])


@pytest.mark.parametrize("text", ["A Lazy DOG", "沙漠", "长" * 500])
def test_a_phrase_is_lower_cased_ended_and_padded_or_cut_to_64_tokens(built, tiny_files, text):
    tokens = SentencePieceProcessor(model_proto=tiny_files[TOKENIZER]).encode(text.lower())
    padded = [*tokens[:63], 1, *[0] * 64][:64]
    rows = encoder("text_model", WEIGHTS["text_model.embeddings.token_embedding.weight"][padded])
    expected = linear("text_model.head", norm("text_model.final_layer_norm", rows))[-1]
    assert_same_direction(Towers(built).of_text(text), expected)
