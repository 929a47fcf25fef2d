"""What some words mean if they are one request at most.

The classifier ranks the intents. Each one's function then holds the words against what exists, and code
decides whether the best reading is done, asked about, or no request, in which case the text may be filed.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kairos.archive import actions
from kairos.errors import Refusal
from kairos.plain import agenda, archive, bills, entries, events
from kairos.plain.model import Intent, fits_exactly, model
from kairos.plain.parse import ASKS, Parse, Resolver, Step, Understood
from kairos.plain.scene import Scene
from kairos.plain.sounds import sound, spoken_of
from kairos.plain.tokens import CODE, NUMBER, QUESTION, TIMES, Token
from kairos.text.folding import fold
from kairos.text.patterns import regex
from kairos.tools.registry import Request, Toolbox
from kairos.tools.slash import help_of

SURE, LIKELY, POSSIBLE = 0.7, 0.4, 0.02
GROUNDED = 6.0
"""How much likelier a reading is if what it names exists."""
AFTER_RINGING = 0.2
"""How likely it is, whatever the words, that they report what was just reminded of as done."""
WORTH_READING = 0.2
"""Below this, a reading is seldom sure, even if what it names exists."""
MOST_READINGS = 4
SLIGHT = 4
"""So few symbols, with nothing that they could be about, are not worth a file: 妥了."""
BARE = 6
"""So few symbols, all of a request and naming nothing but a number, are no note: 把2号也加上."""
_ACTED_ON = {agenda: "提醒或待办", archive: "存档", bills: "票据或报销单", events: "日程"}
_WORTH_KEEPING = ("statement", "forwarded")
_NO_REMARKS = ("remind", "add_todo", "move", "rule", "remove", "retitle")
_KEEPING = (*_WORTH_KEEPING, "memo", "remember")
_CHANGES_THE_MEANING = {*"不别没勿吗么呢除如若啥哪", QUESTION, NUMBER, CODE, *TIMES}
_DENIES_OR_ASKS = regex("(?:别|不[要用许能准])再?[把将放挪移改]|多少|(?<![这那好])几(?!乎)")

Ranked = Sequence[tuple[float, Intent]]


@dataclass(frozen=True)
class _Reading:
    weight: float
    parse: Parse
    step: Step | Refusal | None

    def agrees_with(self, other: "_Reading") -> bool:
        """Two intents may come to the same, and any way of keeping a text does."""
        if isinstance(self.step, Step) and isinstance(other.step, Step):
            mine, theirs = ([each.action for each in one.requests] for one in (self.step, other.step))
            if mine == theirs:
                return True
        return self is other or {self.parse.intent.name, other.parse.intent.name} <= {*_KEEPING}


@dataclass(frozen=True)
class Judge:
    message: str
    toolbox: Toolbox
    thing: str = ""
    """What was meant, if a later message has said so."""

    def __call__(self, tokens: Sequence[Token], scene: Scene, *, requests_only: bool = False) -> Understood:
        whole = Parse(self.message, model().intents["list_claims"], tokens, [""] * len(tokens))
        if asked := bills.how_far(whole, scene):
            return Understood(asked.requests, intents=[whole.intent], certainty=1)
        ranked = model().classify([each.symbol for each in tokens])
        if requests_only and not self._resolver(ranked[0][1]):
            return Understood()
        tried = [each for each in ranked[:MOST_READINGS] if each[0] > POSSIBLE]
        if scene.is_fresh and scene.entry and all(each.name != "done" for _, each in tried):
            tried.append((AFTER_RINGING, model().intents["done"]))
        readings = list(self._readings(tried, tokens, scene))
        best = max(readings, key=lambda each: each.weight, default=None)
        # What did not fit speaks against the rest too, if less.
        doubt = max(1 - sum(each for each, _ in tried), 0) + 0.1 * (len(readings) < len(tried))
        agreeing = sum(each.weight for each in readings if best and best.agrees_with(each))
        certainty = agreeing / (sum(each.weight for each in readings) + doubt)
        if not best or not best.step or certainty < LIKELY:
            intent = best.parse.intent if best and not best.step else model().intents["statement"]
            understood = self._no_request(ranked, intent, certainty, len(tokens))
            if understood.is_kept and not understood.pasted and (offer := bills.spending(whole, scene)):
                return replace(understood, requests=offer.requests, question=offer.question, answer="")
            is_unmet = understood.is_kept and ranked[0][0] > SURE
            return self._unmet(understood, ranked[0][1], tokens, scene) if is_unmet else understood
        parse, step, keeping = best.parse, best.step, _share(ranked, *_WORTH_KEEPING)
        known = Understood(intents=[parse.intent], certainty=certainty)
        if parse.intent.name != "ask" and ASKS.search(self.message) and _may_miss_the_point(parse, step):
            known = replace(known, may_be_a_question=True)
        if isinstance(step, Refusal):
            choices = step.choices if isinstance(step, entries.Which) else ()
            return replace(
                known,
                answer=str(step),
                is_kept=keeping > 0.3 or (len(tokens) > 20 and not choices),
                choices=choices,
            )
        changes = any(each.action.changes not in (None, "send") for each in step.requests)
        proposal = step.question or (_preview(step.requests, scene) if changes else "")
        is_harmless = not changes or (step.needs_no_yes and not parse["other"])
        if is_harmless or (certainty >= SURE and not _is_doubtful(parse, step)):
            return replace(known, requests=step.requests, proposal=proposal)
        if parse.intent.name == "memo":  # Keeping all of it is safe, and spares a question.
            return replace(known, requests=[actions.add_memo(text=parse.text)])
        # What may be a note must not be lost to a no.
        may_be_a_note = keeping > (0.15 if _is_asked_for(parse) else 0.01) or parse["other"]
        is_kept = bool(may_be_a_note) and (keeping > 0.5 or not step.is_grounded)
        asks = bool(re.search("[哪啥咋几]|什么|多少", self.message))
        return replace(
            known, requests=step.requests, question=proposal, is_kept=is_kept, may_be_a_question=asks
        )

    def may_be_a_request(self, tokens: Sequence[Token]) -> bool:
        """By the classifier alone. What goes before a model gets the benefit of the doubt."""
        ranked = model().classify([each.symbol for each in tokens])[:MOST_READINGS]
        return any(
            likelihood > (POSSIBLE if each.before_model else WORTH_READING)
            for likelihood, each in ranked
            if self._resolver(each) or each.claims or each.name == "forwarded"
        )

    def _readings(self, ranked: Ranked, tokens: Sequence[Token], scene: Scene) -> Iterator[_Reading]:
        for likelihood, intent in ranked:
            for each in (intent, *(model().intents[name] for name in intent.or_else)):
                parse, step = self._resolved(each, tokens, scene)
                is_unlikely = each is intent and intent.or_else and not _is_asked_for(parse)
                if (step and not is_unlikely) or not self._resolver(each):
                    is_grounded = isinstance(step, Step) and step.is_grounded
                    yield _Reading(likelihood * (GROUNDED if is_grounded else 1), parse, step)
                    break

    def _resolved(
        self, intent: Intent, tokens: Sequence[Token], scene: Scene
    ) -> tuple[Parse, Step | Refusal | None]:
        """Words that were taken for a remark get further tries as a part of the request."""
        parse = Parse(self.message, intent, tokens, (), self.thing)
        if not (resolve := self._resolver(intent)):
            return parse, None
        outcomes: list[tuple[Parse, Step | Refusal | None]] = []
        for how in ({}, {"is_greedy": True}, {"is_strict": True}):
            labels = model().tag([each.symbol for each in tokens], intent, **how)
            parse = replace(parse, labels=labels).with_whole_text()
            if any(parse.labels == each.labels for each, _ in outcomes):
                continue
            try:
                outcomes.append((parse, resolve(parse, scene)))
            except Refusal as refusal:
                outcomes.append((parse, refusal))
            if isinstance(outcomes[-1][1], Step) or parse["other"]:
                return outcomes[-1]
        return outcomes[0]

    def _no_request(self, ranked: Ranked, intent: Intent, certainty: float, length: int) -> Understood:
        examples = {name: each.example for name, each in model().intents.items() if each.example}
        alike = spoken_of(self.message, examples) if intent.name == "how" else []
        closeness, nearest = next(each for each in ranked if each[1].name in (alike[:1] or examples))
        example, likeliest = f"可以这样说：“{nearest.example}”。", ranked[0][1]
        asks = bool(ASKS.search(self.message)) and length < 25
        known = Understood(intents=[intent], certainty=certainty, may_be_a_question=asks)
        is_note = intent.name in _WORTH_KEEPING
        if is_note and length <= SLIGHT and likeliest.name in ("done", "snooze", "chatter", "time_alone"):
            return replace(known, answer=likeliest.reply or "没有对得上的提醒或待办，什么都没动。")
        # What has the length of a note is not thrown away on a narrow vote.
        if is_note or _share(ranked, *_KEEPING) > (0.1 if length > 12 else 0.3):
            may_be_a_request = sum(each for each, one in ranked if one.example and one.name != "ask") > 0.25
            may_be_a_request |= likeliest.name != "forwarded" and "提醒我" in self.message
            may_be_a_request &= not re.match(r"[^\W\d]{1,6}[：:]", self.message)
            answer = f"只是存了下来，别的没有做。要是想让我办事，{example}" * may_be_a_request
            is_pasted = likeliest.name == "forwarded" and ranked[0][0] > SURE and len(self.message) > 20
            return replace(known, answer=answer, is_hint=True, is_kept=True, pasted=self.message * is_pasted)
        return replace(
            known, answer=example if alike or (intent.name == "how" and closeness > 0.002) else intent.reply
        )

    def _unmet(self, kept: Understood, intent: Intent, tokens: Sequence[Token], scene: Scene) -> Understood:
        """The words read as a request, but what it would act on is not there."""
        noun = next((noun for module, noun in _ACTED_ON.items() if intent.name in vars(module)), "")
        if not (noun and {"thing", "query"} & {*intent.slots}):
            return kept
        parse = self._resolved(intent, tokens, scene)[0]
        named = "".join(parse.typed(start, end) for label, start, end in parse.runs() if label)
        if len(tokens) <= BARE and not parse.unknown and re.fullmatch(r"[#\d号]*", named):
            return replace(kept, answer=f"没有对得上的{noun}，什么都没动。", is_kept=False)
        answer = kept.answer or f"只是存了下来，别的没有做：没有对得上的{noun}。"
        return replace(kept, answer=answer, is_hint=kept.is_hint or not kept.answer)

    def _resolver(self, intent: Intent) -> Resolver | None:
        found: Resolver | None = next(filter(None, (vars(each).get(intent.name) for each in _ACTED_ON)), None)
        return found or (self._by_its_slots if intent.name in self.toolbox else None)

    def _by_its_slots(self, parse: Parse, scene: Scene) -> Step | None:
        """For an intent that is named after its action."""
        action = self.toolbox[parse.intent.name]
        arguments: dict[str, object] = {
            name: archive.pointed_at(parse, scene, several=name == "ids")
            for name in action.inputs.keys() & {"id", "ids"}
        }
        arguments |= {name: parse[name].strip("“”") for name in action.inputs if parse[name]}
        needed = (name for name, each in action.inputs.items() if each.default is each.empty)
        is_whole = all(map(arguments.get, needed)) and (
            arguments or not (action.changes and {*parse.intent.slots} & {*action.inputs})
        )
        return Step([Request(action, arguments)]) if is_whole else None


def _share(ranked: Ranked, *names: str) -> float:
    return sum(each for each, intent in ranked if intent.name in names)


def _preview(requests: Sequence[Request], scene: Scene) -> str:
    lines = []
    for request in requests:
        values = (
            archive.headings(each, scene) if name in ("id", "ids") else str(each)
            for name, each in request.arguments.items()
            if each
        )
        lines.append(f"{re.split('[，；]', help_of(request.action))[0]}：{' '.join(values)}".rstrip("："))
    return f"是要{'；'.join(lines)}吗？"


def _may_miss_the_point(parse: Parse, step: Step | Refusal) -> bool:
    """It would say that there is nothing, or show something though words are left over: 右眼多少度."""
    if isinstance(step, Refusal):
        return True
    return not any(each.action.changes for each in step.requests) and bool(
        step.is_doubtful or parse.unknown[1:] or parse.run_in[1:]
    )


def _is_doubtful(parse: Parse, step: Step) -> bool:
    """Hearsay, a negation, a question, a number or several words that the reading leaves unexplained."""
    is_reported = parse["other"] or re.search(r"[说讲问]\W?“.*”", parse.text)
    if step.is_doubtful or is_reported or not _is_asked_for(parse) or entries.EVERY.search(parse["thing"]):
        return True
    if _DENIES_OR_ASKS.search(parse.text.replace(parse["text"] or parse["note"] or parse["title"], "")):
        return True
    if parse.intent.exact and (parse["why"] or not fits_exactly(parse.frame, parse.intent)):
        return True
    for label, start, end in parse.runs():
        if (label == "why" or (label in ("note", "title") and not start)) and end - start > SLIGHT:
            likelihood, intent = model().classify([each.symbol for each in parse.tokens[start:end]])[0]
            if likelihood > LIKELY and intent.name in _NO_REMARKS:
                return True
    unknown = [parse.tokens[at].symbol for at in parse.unknown]
    is_asking = parse.tokens[-1].symbol == QUESTION and not re.search("能|可以|[好行][吗么不]", parse.text)
    if step.uses_all:
        return is_asking or bool({"别", "没", "吗"} & {*unknown})
    # With no thing named, the one in view is meant, unless the words that are left name another.
    if "thing" in parse.intent.slots and not parse["thing"] and len(unknown) + len(parse.run_in) > 1:
        return True
    return is_asking or len(unknown) > 2 or bool(_CHANGES_THE_MEANING & {*unknown})


def _is_asked_for(parse: Parse) -> bool:
    return bool(re.search(sound(parse.intent.sure_with), sound(fold(parse.text))))
