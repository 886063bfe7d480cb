"""Answers every message of every page: plain data in, plain data out. It knows no host."""

from playground.engine.host import Host, ToolRunner
from playground.engine.messages import as_json, respond
from playground.engine.visitor import Visitor

__all__ = ["Host", "ToolRunner", "Visitor", "as_json", "respond"]
