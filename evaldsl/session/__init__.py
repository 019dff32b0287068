"""A spec that grows statement by statement, over data that stays in memory.

`Session` is for Python programs. The rest is for front ends such as the REPL, and may change.
"""

from evaldsl.session.draft import Draft
from evaldsl.session.public import Session
from evaldsl.session.state import Answer, State
from evaldsl.session.survey import Column, Survey
from evaldsl.session.workspace import Workspace

__all__ = ["Answer", "Column", "Draft", "Session", "State", "Survey", "Workspace"]
