"""Actions as their surfaces call them, with no daemon around."""

from dataclasses import replace

from kairos.gateway.commands.registry import awaited
from kairos.owner.receipts import text_of
from kairos.tools.registry import Done


def used(toolbox, name, arguments, call):
    """As a model calls a tool. A receipt is given as its text."""
    output = toolbox.bind(name, arguments, call)()
    return replace(output, receipt=text_of(output.receipt)) if isinstance(output, Done) else output


def typed(commands, name, request):
    return text_of(awaited(commands.bind(name, request)()))
