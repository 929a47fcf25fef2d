from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kairos.agent.turns import Turns
from kairos.owner import Route

LEADS_TO = {
    ("open", "set_aside"): "set_aside",
    ("set_aside", "resume"): "resumed",
    ("resumed", "reopen"): "open",
    ("open", "done"): "done",
    **{(state, "stopped"): "stopped" for state in ("open", "set_aside", "resumed")},
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["set_aside", "resume", "reopen", "done", "stopped"]), max_size=8))
def test_a_turn_moves_only_along_its_transitions_however_stale_the_caller_is(db, moves):
    turns = Turns(db)
    turn, expected = turns.begin(Route.WECHAT, 1.0), "open"
    for move in moves:
        if move == "set_aside":
            turns.set_aside(turn, 1)
        elif move in ("done", "stopped"):
            turns.end(turn, move)
        else:
            getattr(turns, move)(turn)
        expected = LEADS_TO.get((expected, move), expected)
        assert turns.get(turn.id).state == expected
