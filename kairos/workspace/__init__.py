"""The files that the agent may touch and the commands that it may run."""

from kairos.workspace.facade import Workspace

__all__ = ["Workspace"]
