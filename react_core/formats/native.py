"""An assistant message with `tool_calls`, in the OpenAI shape. Any other text is its content."""

from collections.abc import Sequence

from react_core.agent import Tools
from react_core.formats.base import StrictFormat
from react_core.json_text import dump
from react_core.messages import (
    Call,
    Message,
    UnreadableCall,
    parse_reply,
    without_server_keys,
    write_reply,
)
from react_core.run import Act, Decision, Entry, Finish, Malformed, Observation


class Native(StrictFormat):
    name = "native"
    sample = "tool_calls in a message"
    usage = "a tool call whose arguments are a JSON object, or plain text to answer"
    chat = True
    how_to_act = "Call a tool whenever you need one, and wait for its result."
    how_to_finish = "When you know the answer, reply with it and call no tool."
    keywords = True
    thought_label = ""
    observation_name = "an Observation, which is a tool's result,"
    refuses = ("arguments-not-object", "message-shape")
    tolerates = ("quoted-label",)

    def read(self, reply: str, tools: Tools) -> Decision:
        message = parse_reply(reply)
        calls = message.decoded_calls()
        if message.broken or any(isinstance(call, UnreadableCall) for call in calls):
            return Malformed("bad-message")
        for call in calls:
            # An imported log that has its result has it as a tool like any other.
            if call.tool == "final_answer" and not (
                call.tool in tools and tools[call.tool].guessed
            ):
                return Finish(_answer_in(call))
        if calls:
            return Act(calls)
        return Finish(message.text.strip()) if message.text.strip() else Malformed("empty-message")

    def spell(self, decision: Act | Finish, thought: str, number: int) -> str | None:
        if isinstance(decision, Finish):
            if not thought:
                return self.spell_answer(decision.answer, number)
            # Content beside no call would be the answer, so a thought needs the call.
            decision = Act((Call("final_answer", {"answer": decision.answer}),))
        calls = tuple(
            Call(call.tool, call.input, call.id or f"call_{number}_{place}")
            for place, call in enumerate(decision.calls, 1)
        )
        return write_reply(Message("assistant", thought, calls))

    def spell_call(self, tool: str, text: str, number: int) -> str:
        return write_reply(Message("assistant", calls=(Call(tool, text, f"call_{number}_1"),)))

    def spell_answer(self, answer: str, number: int) -> str:
        return write_reply(Message("assistant", answer))

    def stop_sequence(self, number: int) -> str | None:
        return None

    def render_text(self, entry: Entry) -> Entry:
        role = "assistant" if entry.author == "model" else "user"
        return Entry(entry.author, entry.text, entry.message or Message(role, entry.text))

    def question(self, label: str, question: str) -> Entry:
        return Entry("you", f"{label}: {question}", Message("user", question))

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        results = [_result(seen) for seen in observations if seen.appended]
        return (Entry("model", reply, _sent_back(parse_reply(reply), observations)), *results)


def _sent_back(reply: Message, observations: Sequence[Observation]) -> Message:
    """The reply as the next request has it. A server wants a result for each of its calls."""
    text = "" if reply.broken else reply.text
    calls = tuple(seen.call for seen in observations if seen.call)
    if not calls:
        unanswered = reply.decoded_calls()
        if any(isinstance(call, UnreadableCall) for call in unanswered):
            text = ""
        elif not observations:
            calls = unanswered
    if not (calls or text):
        # What could not be read goes back as text, so that the model sees what it wrote.
        unread = reply.calls or any(reply.other.values())
        text = without_server_keys(reply.raw) if unread else reply.text
    extras = {place: call.extra_content for place, call in enumerate(reply.calls)}
    merged = {place for place, seen in enumerate(observations) if seen.merged}
    kept = tuple(
        Call(call.tool, call.arguments, call.id, extras.get(place))
        for place, call in enumerate(calls)
        if place not in merged
    )
    return Message(
        "assistant",
        text,
        kept,
        reply.reasoning,
        extra_content=reply.extra_content,
        other=reply.other,
    )


def _result(seen: Observation) -> Entry:
    if seen.call is None:
        return Entry(seen.author, f"Observation: {seen.text}", Message("user", seen.text))
    message = Message("tool", seen.text, call_id=seen.call.id)
    return Entry(seen.author, f"Observation ({seen.call.id}): {seen.text}", message)


def _answer_in(call: Call) -> str:
    answer: object = call.input
    if isinstance(answer, dict) and (len(answer) < 2 or "answer" in answer):
        answer = answer.get("answer", next(iter(answer.values()), ""))
    return answer if isinstance(answer, str) else dump(answer)


NATIVE = Native()
