"""LangChain's own parsers, giving our kinds of decision."""

import json
import logging

from langchain_classic.agents.output_parsers import (
    JSONAgentOutputParser,
    ReActSingleInputOutputParser,
    XMLAgentOutputParser,
)
from langchain_core.agents import AgentFinish

from react_core.messages import Call
from react_core.run import Act, Finish

PARSERS = {
    "action-input": ReActSingleInputOutputParser(),
    "json": JSONAgentOutputParser(),
    "xml": XMLAgentOutputParser(),
}
logging.getLogger(JSONAgentOutputParser.__module__).setLevel(logging.ERROR)


def langchain_reads(format_name, reply):
    """None for a refusal."""
    try:
        read = PARSERS[format_name].parse(reply)
    except ValueError:
        return None
    if not isinstance(read, AgentFinish):
        return Act((Call(read.tool, read.tool_input),))
    answer = read.return_values["output"]
    return Finish(answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False))
