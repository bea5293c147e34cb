"""Lanes: routes to models, with their keys, limits, transport faults and journal of replies."""

from worldseal.grader.lanes.journal import Journal, journal_path
from worldseal.grader.lanes.keys import Keys, read_keys
from worldseal.grader.lanes.lane import Lane, ModelClients
from worldseal.grader.lanes.messages import (
    LaneFault,
    Message,
    Reply,
    Stopped,
    Tool,
    ToolCall,
    TransportFault,
)
from worldseal.grader.lanes.route import Price, Route

__all__ = [
    "Journal",
    "Keys",
    "Lane",
    "LaneFault",
    "Message",
    "ModelClients",
    "Price",
    "Reply",
    "Route",
    "Stopped",
    "Tool",
    "ToolCall",
    "TransportFault",
    "journal_path",
    "read_keys",
]
