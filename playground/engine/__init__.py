"""Answers every message of every page: plain data in, plain data out. It knows no host."""

from playground.engine.host import Host, ToolRunner, Visitor
from playground.engine.messages import as_json, respond

__all__ = ["Host", "ToolRunner", "Visitor", "as_json", "respond"]
