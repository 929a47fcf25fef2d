"""The model as it is published, and as it lies in the home once it is built."""

from dataclasses import dataclass

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"


@dataclass(frozen=True)
class Published:
    size: int
    sha256: str


WEIGHTS, TOKENIZER = "model.safetensors", "tokenizer.model"
PUBLISHED = {
    TOKENIZER: Published(4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2"),
    WEIGHTS: Published(1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"),
}

PICTURE_TOWER, TEXT_TOWER, TOKEN_TABLE = "pictures.onnx", "text.onnx", "tokens.npy"
BUILT = (PICTURE_TOWER, TEXT_TOWER, TOKEN_TABLE, TOKENIZER)

JOBS = "kairos.sight.jobs:answer"
"""Named and not imported, since only the child process should load NumPy."""
