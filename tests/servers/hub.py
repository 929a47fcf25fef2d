"""A loopback model hub, and a tiny model of SigLIP's architecture, with random weights, for it to serve.

Like Hugging Face, it redirects `/<repository>/resolve/<revision>/<file>` to where the bytes are.
"""

import io
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from safetensors.numpy import save
from sentencepiece import SentencePieceTrainer

from kairos.sight.layout import REPOSITORY, REVISION, TOKENIZER, WEIGHTS

WIDTH, LAYERS, TOKENS = 128, 2, 300


def tiny_model():
    """The published files, by name."""
    return {TOKENIZER: _tokenizer(), WEIGHTS: save(tiny_weights())}


def tiny_weights():
    random, weights = np.random.default_rng(1), {}

    def add(name, *shape, around=0.0, spread=0.1):
        weights[name] = random.normal(around, spread, shape).astype(np.float32)

    def linear(name, outputs=WIDTH, inputs=WIDTH):
        add(f"{name}.weight", outputs, inputs, spread=inputs**-0.5)
        add(f"{name}.bias", outputs)

    def norm(name):
        add(f"{name}.weight", WIDTH, around=1)
        add(f"{name}.bias", WIDTH)

    def mlp(name):
        linear(f"{name}.fc1", outputs=4 * WIDTH)
        linear(f"{name}.fc2", inputs=4 * WIDTH)

    for tower, positions in (("vision_model", 196), ("text_model", 64)):
        add(f"{tower}.embeddings.position_embedding.weight", positions, WIDTH)
        for layer in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
            norm(f"{layer}.layer_norm1")
            norm(f"{layer}.layer_norm2")
            mlp(f"{layer}.mlp")
            for part in ("q", "k", "v", "out"):
                linear(f"{layer}.self_attn.{part}_proj")
    add("text_model.embeddings.token_embedding.weight", TOKENS, WIDTH, spread=1)
    norm("text_model.final_layer_norm")
    linear("text_model.head")
    add("vision_model.embeddings.patch_embedding.weight", WIDTH, 3, 16, 16)
    add("vision_model.embeddings.patch_embedding.bias", WIDTH)
    norm("vision_model.post_layernorm")
    add("vision_model.head.probe", 1, 1, WIDTH, spread=1)
    add("vision_model.head.attention.in_proj_weight", 3 * WIDTH, WIDTH)
    add("vision_model.head.attention.in_proj_bias", 3 * WIDTH)
    linear("vision_model.head.attention.out_proj")
    norm("vision_model.head.layernorm")
    mlp("vision_model.head.mlp")
    return weights


def _tokenizer():
    made = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(["the quick brown fox jumps over a lazy dog"]),
        model_writer=made,
        model_type="bpe",
        vocab_size=TOKENS,
        byte_fallback=True,
        minloglevel=2,
        **{"pad_id": 0, "eos_id": 1, "bos_id": 2, "unk_id": 3},
    )
    return made.getvalue()


class HubServer(ThreadingHTTPServer):
    def __init__(self, files):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = dict(files)
        self.status = 200
        self.cuts = []  # for each answer with the weights, the bytes that it sends before it hangs up
        self.takes_ranges = True
        self.starts = []  # where each answer with the weights began

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        place, _, name = self.path.rpartition("/")
        if self.server.status != 200:
            self.send_error(self.server.status)
        elif place == f"/{REPOSITORY}/resolve/{REVISION}":
            self._begin(302, {"Location": f"/bytes/{name}", "Content-Length": 0})
        elif place == "/bytes" and name in self.server.files:
            self._send(name)
        else:
            self.send_error(404)

    def _send(self, name):
        data, asked = self.server.files[name], re.fullmatch(r"bytes=(\d+)-", self.headers["Range"] or "")
        start = int(asked[1]) if asked and self.server.takes_ranges else 0
        part = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"} if start else {}
        self._begin(206 if start else 200, {"Content-Length": len(data) - start} | part)
        body = data[start:]
        if name == WEIGHTS:
            self.server.starts.append(start)
            body = body[: self.server.cuts.pop(0)] if self.server.cuts else body
        self.wfile.write(body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
