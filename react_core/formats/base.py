"""What the formats share. Each one adds how it reads a reply and how it spells one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence

from react_core.agent import Tool, Tools
from react_core.messages import Call
from react_core.run import Act, Decision, Entry, Finish, Malformed, Observation, Think

# Kinds of fault that several formats list in `refuses`.
# The format wants a label at the start of a line, and then a tool's exact name.
LINE_FAULTS = ("indented", "mid-line", "name-dressed")
# It also wants tool[input] to be the whole of that line.
BRACKET_FAULTS = (*LINE_FAULTS, "name-characters", "input-lines", "text-after")
# It counts a label wherever it stands, so a second one gets in the way.
EXTRA_LABEL_FAULTS = ("invented-observation", "idle-action", "quoted-label", "label-in-text")


class StrictFormat(ABC):
    name: str
    # A few characters of its syntax, for a menu.
    sample: str
    usage: str
    chat = False
    # Whether a reply is a program, which calls the tools as it runs.
    runs_code = False
    # For the instructions: how to call a tool, and how to finish.
    how_to_act: str
    how_to_finish: str
    # Whether a call can carry keyword arguments, and whether as JSON among other text.
    keywords = json_in_text = False
    # Whether an input or an answer is enclosed, so that a line break cannot end it.
    encloses = False
    # What comes before a thought and before an observation. {n} is the step's number.
    thought_label = "Thought: "
    observation_label = "Observation: "
    observation_name = "an Observation"
    # For the diagnosis: the kinds in forgiving/faults.py that this reader refuses though others may
    # not, and those that it does not mind.
    refuses: tuple[str, ...] = ()
    tolerates: tuple[str, ...] = ("fence", "quoted-label")
    # Where an input ends, such as "the next label", if that is later than a model expects.
    reads_input_to = ""
    # Whether a call names its tool. If not, a question is the call.
    names_tools = True
    # The labels that it takes for real even inside a sentence.
    labels_anywhere: re.Pattern[str] | None = None

    @abstractmethod
    def read(self, reply: str, tools: Tools) -> Decision:
        """The strict reading. A refusal needs only its code. If it has a hint, that is shown."""

    @abstractmethod
    def spell_call(self, tool: str, text: str, number: int) -> str: ...

    def spell_answer(self, answer: str, number: int) -> str:
        return f"Final Answer: {answer}"

    def spell_thought(self, thought: str, number: int) -> str:
        return self.thought_label.format(n=number) + thought

    def spell_observation(self, text: str, number: int) -> str:
        return self.observation_label.format(n=number) + text

    def spell(self, decision: Act | Finish, thought: str, number: int) -> str | None:
        """The reply in this format's syntax, not yet checked by reading it back."""
        match decision:
            case Finish(answer):
                move = self.spell_answer(answer, number)
            case Act((Call(tool, str(text)),)):
                move = self.spell_call(tool, text, number)
            case _:
                return None
        return self.after_thought(thought, move, number)

    def after_thought(self, thought: str, move: str, number: int) -> str:
        return f"{self.spell_thought(thought, number)}\n{move}" if thought else move

    def parse(self, reply: str, tools: Tools) -> Decision:
        return self.read(reply, tools)

    def write(self, decision: Decision, thought: str = "", number: int = 1) -> str | None:
        if isinstance(decision, Think | Malformed):
            return None
        reply = self.spell(decision, thought, number)
        tools = tools_called(decision)
        return reply if reply is not None and same(self.read(reply, tools), decision) else None

    def offered(self, tools: Tools) -> Tools:
        """The tools that a reply in this format can call."""
        return tools

    def instructions(self, tools: Tools) -> str:
        listed = "\n".join(
            f"- {_describe(tool, self.keywords)}" for tool in self.offered(tools).values()
        )
        offer = f"You can use these tools:\n{listed}" if tools else "You have no tools."
        return f"{offer}\n\n{self.how_to_act}\n\n{self.how_to_finish}"

    def stop_sequence(self, number: int) -> str | None:
        return "\n" + self.observation_label.format(n=number).rstrip()

    def render_text(self, entry: Entry) -> Entry:
        return entry

    def question(self, label: str, question: str) -> Entry:
        return Entry("you", f"{label}: {question}")

    def render(
        self, number: int, reply: str, observations: Sequence[Observation]
    ) -> tuple[Entry, ...]:
        entries = [Entry("model", reply)]
        for seen in observations:
            if seen.appended:
                entries.append(Entry(seen.author, self.spell_observation(seen.text, number)))
        return tuple(entries)


def needs_several(tool: Tool) -> bool:
    return any(parameter.required for parameter in tool.parameters[1:])


def tools_called(decision: Decision) -> Tools:
    calls = decision.calls if isinstance(decision, Act) else ()
    return {call.tool: Tool(call.tool) for call in calls}


def same(one: Decision | None, other: Decision | None) -> bool:
    """Whether two decisions ask for the same thing, whatever ids their calls have."""
    if isinstance(one, Act) and isinstance(other, Act):
        return [(c.tool, c.input) for c in one.calls] == [(c.tool, c.input) for c in other.calls]
    return one == other


def _describe(tool: Tool, keywords: bool) -> str:
    names = [parameter.name for parameter in tool.parameters]
    takes = f"takes {', '.join(names if keywords else names[:1]) or 'nothing'}"
    if not keywords and needs_several(tool):
        takes = f"cannot be called: it needs {', '.join(names)}, and an action passes one text"
    signature = f"{tool.name} ({takes})"
    description = " ".join(tool.description.split())
    return f"{signature}: {description}" if description else signature
