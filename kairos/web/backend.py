"""What the page shows and changes."""

from dataclasses import dataclass

from kairos.agenda import Agenda
from kairos.archive import Archive
from kairos.bills.facade import Bills
from kairos.db import Database
from kairos.facts.facade import Facts
from kairos.gateway.channel import GuidedLogin
from kairos.gateway.page_chat import PageChat
from kairos.gateway.status import StatusReader
from kairos.llm.usage import Usage
from kairos.memory import Memory
from kairos.owner import Owner
from kairos.tools.executor import Executor
from kairos.upkeep.setup.facade import Setup


@dataclass(frozen=True)
class Backend:
    db: Database
    owner: Owner
    executor: Executor
    archive: Archive
    memory: Memory
    agenda: Agenda
    counters: StatusReader
    usage: Usage
    bills: Bills
    facts: Facts
    chat: PageChat
    setup: Setup
    login: GuidedLogin | None
