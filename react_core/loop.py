"""The ReAct loop. A run is a value, and `step` returns a longer one."""

from collections.abc import Iterator

from react_core import context, dispatch, observe, stopping
from react_core.agent import Agent, Request
from react_core.messages import Call
from react_core.run import Act, Malformed, Observation, Reply, Run, Step


def stream(agent: Agent, run: Run) -> Iterator[Run]:
    """Yield the run each time it changes, until it stops or the model has no reply yet."""
    while (longer := step(agent, run)) is not run:
        run = longer
        yield run


def step(agent: Agent, run: Run) -> Run:
    """Call the model once, do what it asked, and return the longer run."""
    if run.stop:
        return run
    # Prompt: the model remembers nothing, so it is sent the transcript again.
    request = Request(agent, run)
    # Reply: writing text is all that a model does.
    reply = stopping.refuse_too_long(request) or agent.model(request)
    if not isinstance(reply, Reply):
        return stopping.without_reply(agent, run, reply)
    if request.context.demand:
        return stopping.stop_if_due(agent, run.extended(context.summary_step(request, reply)))
    text = request.up_to_stop_sequence(reply.text)
    tools = agent.toolbox.tools
    # Parse: find an action or an answer in that text.
    decision = dispatch.refuse_unfinished(agent, text) or agent.format.parse(text, tools)
    observations: tuple[Observation, ...] = ()
    state = run.state
    if isinstance(decision, Act) and agent.run_code:
        decision, observations, state = agent.run_code(agent, run, text, decision, use_tool)
    elif isinstance(decision, Act):
        observations, state = dispatch.run_calls(agent, run, text, decision.calls, use_tool)
    elif isinstance(decision, Malformed):
        # Malformed: with nothing to run, the loop writes the observation itself.
        observations, state = dispatch.answer_malformed(agent, run, text, decision, use_tool)
    # Observation: what happened joins the transcript, for the next prompt.
    entries = agent.format.render(request.number, text, observations)
    run = run.extended(Step(reply, text, decision, observations, entries, state, request.context))
    # Stop: at an answer, at a limit, or at a failure that the rules make fatal.
    return stopping.stop_if_due(agent, run)


def use_tool(agent: Agent, state: object, call: Call) -> tuple[Observation, object]:
    if call.tool not in agent.toolbox.tools:
        # Unknown tool: the model can write any name that it likes.
        return observe.unknown_tool(agent, call), state
    # Tool: the program runs it, never the model.
    result, state = agent.toolbox.call(state, call)
    if result.failure:
        # Tool error: an exception becomes text that the model can read.
        return observe.tool_error(agent, call, result), state
    return observe.returned(agent, call, result), state
