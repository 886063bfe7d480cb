"""The message for each kind of fault. Where a reply has several, the first listed is reported.

In a title or a sentence, {detail} is the fault's own text, and {usage} and {format} are those of
the format that the model was asked for.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FaultKind:
    title: str
    sentence: str
    # What the forgiving reader does about it. It has no remedy for an unclear reply.
    repair: str = ""
    # Whether it stops every strict reader, or only one that lists it under `refuses`.
    universal: bool = True
    # Whether the meaning is only likely: enough for a Fix to offer, but not for a reader to run.
    likely: bool = False

    @property
    def unclear(self) -> bool:
        return not self.repair


# fmt: off
FAULTS = {
    "empty": FaultKind(
        "The reply is empty",
        "The reply says nothing, so there is no action to run and no answer to give."),
    "only-reasoning": FaultKind(
        "The reply is empty",
        "All of its text is in reasoning_content, a draft, so there is no call and no answer."),
    "only-thinking": FaultKind(
        "It never got past thinking",
        "Everything is inside a <think> block, which is a draft, so the model decided nothing."),
    "input-without-action": FaultKind(
        "The input has no action",
        "The reply gives an input, but no action before it names a tool."),
    "action-and-answer": FaultKind(
        "It both acts and answers",
        "The reply has an action and a final answer, and nothing says which one the model wants."),
    "several-answers": FaultKind(
        "It gives two answers",
        "The reply has more than one final answer, and they differ."),
    "cut-off": FaultKind(
        "The reply is cut off",
        "The reply stops in the middle of {detail}, so the rest is unknown."),
    "bad-json": FaultKind(
        "The JSON is broken",
        "The JSON of {detail} is too broken to tell what it was meant to hold."),
    "placeholder": FaultKind(
        "It copied the template",
        "“{detail}” is a placeholder from the instructions, which the model had to fill in."),
    "action-none": FaultKind(
        "The action is no tool",
        "“{detail}” is not a tool: a model that needs none has to give its final answer."),
    "empty-action": FaultKind(
        "The action names no tool",
        "The reply begins an action, but no tool's name follows."),
    "empty-answer": FaultKind(
        "The answer is empty",
        "The reply says that it has finished, but gives no answer."),
    "unclear-name": FaultKind(
        "The tool's name is unclear",
        "The action is “{detail}”, which is not the name of one tool followed by its input."),
    "missing-input": FaultKind(
        "The input is missing",
        "The action names {detail} but gives it no input."),
    "unclear-input": FaultKind(
        "The input is unclear",
        "The action has more than one thing that could be its input."),
    "observation-first": FaultKind(
        "It starts with an Observation",
        "The model wrote an Observation before any action, so all that follows rests on nothing."),
    "label-in-sentence": FaultKind(
        "The label is inside a sentence",
        "“{detail}:” is only mentioned in a sentence, and does not start a line of its own."),
    "call-in-prose": FaultKind(
        "The call is only described",
        "A call is shown among other text with no label, so it may be no more than an example."),
    "json-without-action": FaultKind(
        "The JSON names no action",
        "The reply has a JSON object, but no key in it says which tool to call."),
    "only-thought": FaultKind(
        "There is only a thought",
        "The model reasons and then stops, with no action and no final answer."),
    "prose": FaultKind(
        "The reply is plain prose",
        "Nothing in it is marked as an action or an answer, and the loop does not guess."),
    "around-the-json": FaultKind(
        "The text around the JSON is in the way",
        "The loop takes the first thing that looks like JSON, or all after the first ``` fence, "
        "and here that is not the action's object alone."),
    "no-match": FaultKind(
        "The reply does not fit the format",
        "The loop found no exact match for {usage}"),
    # The rest can be repaired.
    "run-together": FaultKind(
        "Two JSON objects are run together",
        "The arguments hold two JSON objects, or more, where one is allowed: "
        "parallel calls were merged into one, or one was sent twice.",
        "made a call of each object", likely=True),
    "call-in-reasoning": FaultKind(
        "The call is in the reasoning",
        "The reply is empty because the model wrote its call while still thinking, "
        "and the server took it for part of reasoning_content.",
        "took a call out of the reasoning", likely=True),
    "unclosed-block": FaultKind(
        "The block is never closed",
        "Nothing marks the end of the code, so the loop cannot know that it has all of it.",
        "closed the block", likely=True),
    "no-block": FaultKind(
        "The code is not in a block",
        "The loop runs only what is inside a ```python fence or <code> tags.",
        "ran code that was in no block"),
    "no-brackets": FaultKind(
        "The brackets are missing",
        "Only a space joins {detail} to its input, but this loop looks for {call}.",
        "read an input with no brackets", likely=True),
    "input-unmarked": FaultKind(
        "The input is not set apart",
        "Only a space joins {detail} to its input, but this loop looks for {call}.",
        "read an input after a space", likely=True),
    "call-as-content": FaultKind(
        "The call is written as text",
        "The call is in the message's text and not in tool_calls, so it was taken for the answer.",
        "took a call out of the message's text", universal=False),
    "call-tokens": FaultKind(
        "The call is in the model's own tokens",
        "This is a native tool call that came out as text, which the {format} format cannot read.",
        "read a native tool call that came out as text"),
    "no-action-label": FaultKind(
        "The call has no label",
        "The call stands alone on its line, with nothing to mark it as an action.",
        "read a call that had no label"),
    "tool-as-tag": FaultKind(
        "The tool's name is used as a tag",
        "The call is written as a <{detail}> tag, but this loop looks for {call}.",
        "read the <{detail}> tag as a call"),
    "other-format": FaultKind(
        "It is written in the {detail} format",
        "The reply is in the {detail} format, but this loop reads {format} and looks for {usage}",
        "read it as the {detail} format"),
    "answer-as-action": FaultKind(
        "The answer is written as an action",
        "The model finishes by calling “{detail}”, which the {format} format takes for a tool.",
        "took the call of “{detail}” for the answer"),
    "markdown": FaultKind(
        "The label is dressed in Markdown",
        "Markdown marks stand around “{detail}”, and the loop matches a label exactly.",
        "took the Markdown off a label"),
    "label-spelling": FaultKind(
        "The label is spelled another way",
        "The label is written “{detail}”, and the loop matches its spelling and case exactly.",
        "accepted the label “{detail}”"),
    "label-colon": FaultKind(
        "The label's colon is wrong",
        "The loop looks for a plain colon straight after “{detail}”.",
        "accepted a label without its plain colon"),
    "label-number": FaultKind(
        "The label has a number",
        "The label is numbered, and the {format} format does not number this one.",
        "ignored the label's number"),
    "closing-tag": FaultKind(
        "The closing tag is wrong",
        "A tag is not closed by its own closing tag, so the loop does not see it.",
        "closed a tag"),
    "indented": FaultKind(
        "The label is indented",
        "There is blank space before “{detail}”, and the loop looks only at the start of a line.",
        "ignored an indent", universal=False),
    "mid-line": FaultKind(
        "The label is in the middle of a line",
        "“{detail}:” follows other text, and the loop looks only at the start of a line.",
        "read a label in the middle of a line", universal=False),
    "round-brackets": FaultKind(
        "The input is in round brackets",
        "The input is in round brackets, like a function call, but this loop looks for {call}.",
        "read an input in round brackets"),
    "other-brackets": FaultKind(
        "The input is in the wrong brackets",
        "The input stands in {detail}, but this loop looks for {call}.",
        "read an input in other brackets"),
    "separator": FaultKind(
        "The input is attached the wrong way",
        "The tool and its input are joined by “{detail}”, but this loop looks for {call}.",
        "read an input after “{detail}”"),
    "below-label": FaultKind(
        "The action is below its label",
        "A line break or a blank line follows the label, and the action has to be on its line.",
        "read an action below its label", universal=False),
    "call-markup": FaultKind(
        "The call is wrapped in marks",
        "Backticks, quotes or asterisks stand around the call, where the loop allows nothing.",
        "took the marks off the call"),
    "space-before-bracket": FaultKind(
        "There is a space before the bracket",
        "A space comes between the tool's name and its [, which has to follow at once.",
        "ignored a space before the bracket"),
    "name-dressed": FaultKind(
        "There is more than the tool's name",
        "The action says “{detail}”, where the loop expects the tool's exact name and no more.",
        "found the tool's name in “{detail}”", universal=False),
    "name-characters": FaultKind(
        "The tool's name has a hyphen or a dot",
        "A name can have only letters, digits and underscores, so “{detail}” is not seen as one.",
        "accepted the name “{detail}”", universal=False),
    "input-lines": FaultKind(
        "The input runs over several lines",
        "The closing ] is on a later line, and the loop looks for it only on the action's own.",
        "kept every line of the input", universal=False),
    "text-after": FaultKind(
        "There is text after the action",
        "“{detail}” follows the closing bracket, where the line has to end.",
        "dropped the text after the action", universal=False),
    "input-first": FaultKind(
        "The input comes before the action",
        "The input is given before the tool's name, and the loop looks for it only after.",
        "took the input from before the action", universal=False),
    "json-in-string": FaultKind(
        "The JSON is inside a string",
        "The whole object is in quotes, so the loop reads it as one string and finds no action.",
        "took the JSON out of a string"),
    "json-syntax": FaultKind(
        "This is not quite JSON",
        "The object is not valid JSON, because it has {detail}.",
        "mended JSON that had {detail}"),
    "json-nested": FaultKind(
        "The action is inside another object",
        "The action is wrapped in an outer object, and the loop looks only at the top level.",
        "took the action out of an outer object", universal=False),
    "json-keys": FaultKind(
        "The JSON has the wrong keys",
        "The object has the key “{detail}”, where the loop looks for action and action_input.",
        "accepted the key “{detail}”", universal=False),
    "json-input-type": FaultKind(
        "The input is not a string",
        "action_input has to be a string or an object, and here it is neither.",
        "made the input a string", universal=False),
    "arguments-not-object": FaultKind(
        "The arguments are not an object",
        "A call's arguments have to be a JSON object that names each parameter.",
        "gave the arguments their name", universal=False),
    "message-shape": FaultKind(
        "The message has the wrong shape",
        "tool_calls has to be a list, and each entry needs a function with a name and arguments.",
        "found the call in a message of the wrong shape", universal=False),
    "invented-observation": FaultKind(
        "The model wrote its own Observation",
        "The model made up an Observation and went on from it, so the reply holds several steps.",
        "dropped the Observation that the model wrote, and all after it", universal=False),
    "several-actions": FaultKind(
        "There are several actions",
        "The reply asks for more than one action, and this format takes one at a time.",
        "took the first of several actions", universal=False),
    "idle-action": FaultKind(
        "An empty action stands beside it",
        "The reply also has an action that calls no tool, and the loop counts that as an action.",
        "dropped an action that called no tool", universal=False),
    "repeated-answer": FaultKind(
        "The answer is given twice",
        "The reply repeats its final answer, and this format takes exactly one.",
        "took the answer once", universal=False),
    "think-block": FaultKind(
        "A <think> block is in the way",
        "The loop does not know that a <think> block is a draft, and reads it with the rest.",
        "dropped a <think> block"),
    "json-surroundings": FaultKind(
        "The JSON has no fence",
        "Text comes before the object, and then the loop finds it only inside a ``` fence.",
        "found the JSON among other text"),
    "example": FaultKind(
        "An example was read as real",
        "The thought quotes an example, and the loop cannot tell it from the real thing.",
        "skipped a quoted example"),
    "quoted-label": FaultKind(
        "The thought mentions a label",
        "The thought mentions “{detail}”, and this loop takes that for a label wherever it is.",
        "skipped a label that the thought mentions", universal=False),
    "label-in-text": FaultKind(
        "The text mentions a label",
        "The text has “{detail}” in it, and this loop takes that for a label wherever it is.",
        "kept a label that the text mentions", universal=False),
    "runs-on": FaultKind(
        "The model wrote the next turn too",
        "The model went on past its own turn, from “{detail}”.",
        "dropped a turn that the model made up"),
    "stop-remnant": FaultKind(
        "A stop sequence left a remnant",
        "“{detail}” is left over from the text that stops the model, and is no part of the reply.",
        "dropped the remnant “{detail}”"),
    "fence": FaultKind(
        "The closing fence came along",
        "A closing ``` fence follows the step, and the loop takes it for part of the step.",
        "dropped a code fence"),
    "quotes": FaultKind(
        "The quotes came along",
        "The quotes were meant to mark where the text starts and ends, not to be part of it.",
        "trimmed a pair of quotes", universal=False),
    "markup": FaultKind(
        "The markup came along",
        "The marks around the text were meant as formatting, not as part of it.",
        "trimmed the markup around the text", universal=False),
    "named-input": FaultKind(
        "The input is wrapped in its name",
        "The model named the parameter, and the loop passes that on as part of one string.",
        "took the input out of its named argument", universal=False),
    "name-case": FaultKind(
        "The tool's name is in another case",
        "“{detail}” differs from the tool's name in letter case.",
        "matched “{detail}” in any letter case", universal=False),
}
# fmt: on
