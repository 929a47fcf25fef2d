from scripts.bench.faults import HARMS, drive


def test_kills_at_random_instants_amid_faults_lose_and_repeat_nothing():
    figures = drive(kills=10, seed=7)
    assert figures["messages"] and figures["images"]
    assert {harm: figures[harm] for harm in HARMS} == dict.fromkeys(HARMS, 0)
    assert figures["integrity"] == "ok"
