"""The conversation's rows, which every part of it shares."""

from datetime import tzinfo

from kairos.agent.pending_input import PendingInput
from kairos.agent.tool_calls import ToolCalls
from kairos.agent.transcript import Transcript
from kairos.agent.turns import Turns
from kairos.db import Database
from kairos.memory import Memory
from kairos.owner.log import Log
from kairos.tools.registry import Toolbox


class Store:
    def __init__(self, db: Database, memory: Memory, toolbox: Toolbox, zone: tzinfo) -> None:
        self.db, self.memory = db, memory
        self.transcript = Transcript(db)
        self.turns = Turns(db)
        self.receipts = Log(db)
        self.calls = ToolCalls(db, self.transcript, self.receipts, toolbox)
        self.pending = PendingInput(db, self.turns, self.transcript, self.receipts, memory, zone)
