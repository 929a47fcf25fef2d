"""The index of vectors, against an embedding model that refuses or stalls."""

import pytest
from sqlalchemy import literal, select, union_all

from kairos.config import ModelSettings
from kairos.llm import embeddings
from kairos.llm.embeddings import EmbeddingIndex
from kairos.llm.endpoint import Endpoint
from kairos.llm.usage import Usage
from kairos.privacy.gate import Gate
from tests.servers.model import Drip, Failure, embed_characters

TEXTS = {number: f"第 {number} 条笔记" for number in range(1, 14)} | {2: "怪" * 600}


@pytest.fixture
def index(db, model, monkeypatch):
    monkeypatch.setattr(embeddings, "SECONDS_AFTER_FAILURE", 1e-9)
    monkeypatch.setattr(embeddings, "IDLE_SECONDS", 1e-9)
    rows = [
        select(literal(number).label("id"), literal(text).label("text")) for number, text in TEXTS.items()
    ]
    endpoint = Endpoint(ModelSettings(**model.section("vectors")), Usage(db), Gate(db))
    return EmbeddingIndex(db, endpoint, "notes", union_all(*rows))


def indexed(index):
    for _ in range(4):
        index.step()
    return {number for number, _ in index.nearest("笔记", 99)}


@pytest.mark.parametrize(
    "refusal",
    [
        Failure.saying(400, "The parameter is invalid. Please check again.", code=20015),
        Failure.saying(400, "Input data may contain inappropriate content"),
        Failure.saying(500, "unsupported value: NaN"),
        None,
    ],
)
def test_one_refused_text_holds_up_no_other(index, model, refusal):
    model.embed = lambda text: refusal if "怪" in text else embed_characters(text)
    assert indexed(index) == set(TEXTS) - {2}


def test_a_text_over_the_models_limit_is_found_by_its_start(index, model):
    too_long = Failure.saying(413, "input must have less than 512 tokens")
    model.embed = lambda text: too_long if len(text) > 512 else embed_characters(text)
    assert indexed(index) == set(TEXTS)


def test_a_text_that_met_a_server_error_is_tried_again_later(index, model, monkeypatch):
    monkeypatch.setattr(embeddings, "SECONDS_POSTPONED", 0)
    model.embed = lambda text: Failure.saying(503, "busy") if "怪" in text else embed_characters(text)
    assert 2 not in indexed(index)
    model.embed = embed_characters
    assert indexed(index) == set(TEXTS)


def test_no_text_is_given_up_while_the_model_refuses_them_all(index, model):
    model.embed = lambda text: Failure.saying(404, "Model Not Exist")
    assert not indexed(index)
    model.embed = embed_characters
    assert indexed(index) == set(TEXTS)


def test_a_search_does_not_wait_for_an_answer_that_never_ends(index, model, monkeypatch):
    monkeypatch.setattr(embeddings, "QUERY_SECONDS", 0.5)
    drip = Drip()
    model.embed = lambda text: drip
    assert index.nearest("笔记", 9) == []
    assert drip.hung_up.wait(10)
