"""Trains the reply check from `kairos/agent/claims.toml`: `python -m scripts.train_claims`.

It needs the `train` extra, and writes `kairos/agent/claims.zip`.
"""

import hashlib
import json
import random
import tomllib
import zipfile
from collections.abc import Iterator

from kairos.agent.claim_reader import WEIGHTS, clauses_of
from scripts import templates, train

SOURCE = WEIGHTS.with_suffix(".toml")
INNOCENT, FOR_EACH_TEMPLATE = 60_000, 400


class Replies(templates.Wordings):
    def __init__(self) -> None:
        self.random, tables = random.Random(0), tomllib.loads(SOURCE.read_text("utf-8"))
        self.kinds = list(tables["claims"])
        lists = tables["words"] | {f"@{name}": text for name, text in tables["claims"].items()}
        self.words = {
            name: templates._entries(text) for name, text in (lists | {"@": tables["nothing"]}).items()
        }

    def text(self, name: str) -> str:
        return "".join(each for each, _ in self.sample(name))

    def examples(self) -> Iterator[tuple[str, list[str]]]:
        """A claim may follow assent, a fact or another claim, and so may a clause that claims nothing."""
        for kind in ["", *self.kinds]:
            for _ in range(FOR_EACH_TEMPLATE * len(self.words[f"@{kind}"]) if kind else INNOCENT):
                leads = ["", "", "", "ok", "ok", "fact", "chat", "job", f"@{self.random.choice(self.kinds)}"]
                lead = (name := self.random.choice(leads)) and self.text(name)
                clauses = list(clauses_of(f"{lead}，{self.text(f'@{kind}')}"))
                for _, features in clauses[len(list(clauses_of(lead))) :]:
                    yield kind, features


def digest() -> str:
    return hashlib.sha256(SOURCE.read_text("utf-8").encode()).hexdigest()[:16]


def main() -> None:
    replies = Replies()
    data, names = list(replies.examples()), ["", *replies.kinds]
    about, weights = train.classifier(data, names, epochs=9, dropout=0.15)
    described = json.dumps(about | {"names": names, "digest": digest()}, ensure_ascii=False)
    with zipfile.ZipFile(WEIGHTS, "w") as packed:
        for name, content in (("about.json", described), ("weights.bin", weights)):
            packed.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
    print(f"{len(data)} clauses, {WEIGHTS.stat().st_size >> 10} KB")


if __name__ == "__main__":
    main()
