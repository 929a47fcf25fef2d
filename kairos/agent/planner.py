"""Plans: drafted by a separate call with no chat history, then handed to the loop one step at a time."""

import time
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from kairos.agent.cancellation import Cancellation
from kairos.agent.replies import Replies
from kairos.agent.store import Store
from kairos.agent.transcript import Trust
from kairos.agent.turns import Plan, Turn
from kairos.errors import Refusal
from kairos.files import prompt
from kairos.llm.client import Model
from kairos.llm.messages import Message
from kairos.owner import Kind
from kairos.tools.registry import tool

GIVING_UP = "[无法继续]"
PROGRESS_INTERVAL = 30.0
"""A plan that is over sooner spends no send on progress."""


class Step(BaseModel):
    title: str = Field(min_length=1)
    kind: str = "write"  # a step that does not say is shown to the owner


class Draft(BaseModel):
    steps: list[Annotated[Step, BeforeValidator(lambda s: {"title": s} if isinstance(s, str) else s)]] = (
        Field(min_length=1, max_length=20)
    )


@dataclass
class Planner:
    _store: Store
    _model: Model | None
    _replies: Replies
    _cancellation: Cancellation
    _reported_at: float = 0.0

    def request(self, goal: str) -> None:
        turn = self._store.turns.open()
        if turn is None or turn.plan:
            raise Refusal("已经有计划了，照着当前这一步做。")
        self._store.turns.set_plan(turn, Plan(goal))

    def draft(self, turn: Turn, plan: Plan) -> None:
        model, task = self._model, prompt("kairos.agent", "planner")
        assert model is not None
        material = f"目标：{plan.goal}"
        if plan.feedback:
            material += f"\n上一版计划：\n{plan.listing()}\n修改意见：{plan.feedback}"
        steps = self._cancellation.wait_for(lambda: model.ask_json(task, material, Draft)).steps
        shown = plan.shown or any(step.kind != "read" for step in steps)
        titles = tuple(" ".join(step.title.split()) for step in steps)
        drafted = replace(plan, steps=titles, shown=shown, stage="proposed")
        with self._store.db.write():
            record = Message("user", f"{material}\n→\n{drafted.listing()}")
            self._store.transcript.add(
                turn.id, "planner", record, hidden=True, system_prompt=model.system_prompt(task)
            )
            if len(steps) == 1 and not plan.shown:
                self._store.turns.set_plan(turn, None)
                self._store.transcript.note(turn.id, "这件事只有一步，不用计划，直接做")
            elif shown:
                self._store.turns.set_plan(turn, drafted)
                self._replies.ask(turn, "plan", f"计划：\n{drafted.listing()}", drafted.steps)
            else:
                self.start(turn, drafted)

    def start(self, turn: Turn, plan: Plan) -> None:
        """Put the plan into the conversation, at its present step."""
        self._reported_at = time.time()
        last = self._store.transcript.whole(turn.id)[-1].id
        self._note(turn, f"计划：{plan.goal}\n{plan.listing()}")
        self._begin_step(turn, replace(plan, stage="running", began_after=last))

    def revise(self, turn: Turn, plan: Plan, feedback: str) -> None:
        self._store.turns.set_plan(turn, replace(plan, stage="wanted", feedback=feedback))

    def advance(self, turn: Turn, plan: Plan, report: str) -> None:
        if time.time() - self._reported_at >= PROGRESS_INTERVAL:
            self._reported_at = time.time()
            progress = f"（{plan.at + 1}/{len(plan.steps)}）{report[:300]}"
            self._replies.say(turn, progress, kind=Kind.PROGRESS)
        self._begin_step(turn, replace(plan, at=plan.at + 1))

    def _begin_step(self, turn: Turn, plan: Plan) -> None:
        self._store.turns.begin_step(turn, plan)
        is_last = plan.at + 1 == len(plan.steps)
        ending = (
            "做完后向主人汇报整件事的结果，主人没看到前几步的汇报"
            if is_last
            else "只做这一步，做完用一句话汇报"
        )
        step = f"第 {plan.at + 1}/{len(plan.steps)} 步：{plan.steps[plan.at]}"
        self._note(turn, f"{step}。{ending}；做不下去就以 {GIVING_UP} 开头说明原因")

    def _note(self, turn: Turn, text: str) -> None:
        # The turn's own entries count too: the outside text that shaped the goal may have left the window.
        trust = max(entry.trust for entry in self._store.transcript.whole(turn.id))
        self._store.transcript.note(turn.id, text, min(trust, Trust.DERIVED))


@tool(changes="plan", replay="atomic")
def plan_task(planner: Planner, goal: str) -> str:
    """多步的长任务先做计划，goal 要写全。做文档不用。"""
    planner.request(goal)
    return "已交给计划员。"
