"""Writes one run as each kind of log would have it. A step is a command, an output and a flag."""

import json

QUESTION, ANSWER = "Why does the build fail?", "A header was missing."


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def arguments(command):
    return json.dumps({"command": command})


def openai_call(n, command):
    return {"id": f"c{n}", "function": {"name": "bash", "arguments": arguments(command)}}


def claude(kind, content, id=None, **more):
    return {"type": kind, "message": {"role": kind, "content": content, "id": id}, **more}


def use(n, command):
    return {"type": "tool_use", "id": f"c{n}", "name": "bash", "input": {"command": command}}


def result(n, output, failed=False):
    return {"type": "tool_result", "tool_use_id": f"c{n}", "content": output, "is_error": failed}


def session(records):
    return lines(
        {"sessionId": "s", "uuid": f"u{n}", "parentUuid": f"u{n - 1}" if n else None, **record}
        for n, record in enumerate(records)
    )


def claude_code(steps):
    records = [claude("user", QUESTION)]
    for n, (command, output, failed) in enumerate(steps):
        records.append(claude("assistant", [{"type": "text", "text": "Next."}], f"m{n}"))
        records.append(claude("assistant", [use(n, command)], f"m{n}"))
        records.append(claude("user", [result(n, output, failed)]))
    return session([*records, claude("assistant", ANSWER, "last")])


def item(**payload):
    return {"type": "response_item", "payload": payload}


def codex_says(role, text):
    return item(type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_steps(steps):
    for n, (command, output, failed) in enumerate(steps):
        header = f"Wall time: 0.1 seconds\nProcess exited with code {int(failed)}\nOutput:\n"
        yield item(type="function_call", name="bash", arguments=arguments(command), call_id=f"c{n}")
        yield item(type="function_call_output", call_id=f"c{n}", output=header + output)


def codex(steps):
    opening = [codex_says("user", "<environment_context>"), codex_says("user", QUESTION)]
    return lines([*opening, *codex_steps(steps), codex_says("assistant", ANSWER)])


def mini_version_1(steps):
    messages = [{"role": "user", "content": QUESTION}]
    for command, output, failed in steps:
        said = f"<returncode>{int(failed)}</returncode>\n<output>\n{output}</output>"
        messages.append({"role": "assistant", "content": f"Next.\n```bash\n{command}\n```"})
        messages.append({"role": "user", "content": said})
    info = {"exit_status": "Submitted", "submission": ANSWER}
    return json.dumps({"info": info, "messages": messages, "trajectory_format": "mini-swe-agent-1"})


def swe_agent_version_0(steps):
    history = [
        {"role": "user", "content": "A demonstration.", "is_demo": True},
        {"role": "user", "content": QUESTION},
    ]
    for command, output, failed in steps:
        history.append({"role": "assistant", "content": f"```\n{command}\n```", "action": command})
        history.append({"role": "user", "content": "sh: x: command not found\n" * failed + output})
    info = {"exit_status": "submitted", "submission": ANSWER}
    return json.dumps({"history": [{**h, "agent": "primary"} for h in history], "info": info})


def smolagents(steps):
    memory = [{"task": QUESTION}]
    for n, (command, output, failed) in enumerate(steps):
        memory.append(
            {
                "model_output": None,
                "tool_calls": [openai_call(n, command)],
                "observations": None if failed else output,
                "error": {"type": "AgentToolExecutionError", "message": output} if failed else None,
            }
        )
    memory[-1] |= {"is_final_answer": True, "action_output": ANSWER}
    return json.dumps(memory)


def atif(steps):
    made = [
        {
            "source": "agent",
            "tool_calls": [
                {
                    "tool_call_id": f"c{n}",
                    "function_name": "bash",
                    "arguments": {"command": command},
                }
            ],
            "observation": {"results": [{"content": "Error: " * failed + output}]},
        }
        for n, (command, output, failed) in enumerate(steps)
    ]
    made = [{"source": "user", "message": QUESTION}, *made, {"source": "agent", "message": ANSWER}]
    return json.dumps({"schema_version": "ATIF-v1.2", "steps": made}, indent=1)


def chat(steps, reply, response):
    messages = [{"role": "user", "content": QUESTION}]
    for n, (command, output, failed) in enumerate(steps):
        messages += [{"role": "assistant", **reply(n, command)}, response(n, output, failed)]
    return [*messages, {"role": "assistant", "content": ANSWER}]


def openai(steps):
    return chat(
        steps,
        lambda n, command: {"tool_calls": [openai_call(n, command)]},
        lambda n, output, failed: {
            "role": "tool",
            "tool_call_id": f"c{n}",
            "content": "Error: " * failed + output,
        },
    )


def inspect(steps):
    messages = chat(
        steps,
        lambda n, command: {
            "tool_calls": [{"id": f"c{n}", "function": "bash", "arguments": {"command": command}}]
        },
        lambda n, output, failed: {
            "role": "tool",
            "tool_call_id": f"c{n}",
            "content": "" if failed else f"attachment://{n}",
            "error": {"type": "unknown", "message": output} if failed else None,
        },
    )
    attachments = {n: output for n, (_, output, _) in enumerate(steps)}
    sample = {"epoch": 1, "target": "", "messages": messages, "attachments": attachments}
    return json.dumps({"samples": [sample]})


def bedrock(steps):
    def reply(n, command):
        call = {"toolUseId": f"c{n}", "name": "bash", "input": {"command": command}}
        return {"content": [{"text": "Next."}, {"toolUse": call}]}

    def response(n, output, failed):
        status = "error" if failed else "success"
        given = {"toolUseId": f"c{n}", "status": status, "content": [{"text": output}]}
        return {"role": "user", "content": [{"toolResult": given}]}

    return json.dumps(chat(steps, reply, response))


def vercel_version_4(steps):
    def reply(n, command):
        call = {"toolCallId": f"c{n}", "toolName": "bash", "args": {"command": command}}
        return {"content": [{"type": "tool-call", **call}]}

    def response(n, output, failed):
        given = {"toolCallId": f"c{n}", "result": output, "isError": failed}
        return {"role": "tool", "content": [{"type": "tool-result", **given}]}

    return json.dumps(chat(steps, reply, response))


def vercel_ui(steps):
    parts = []
    for n, (command, output, failed) in enumerate(steps):
        state = {"state": "output-available", "output": output}
        state = {"state": "output-error", "errorText": output} if failed else state
        call = {"type": "tool-bash", "toolCallId": f"c{n}", "input": {"command": command}}
        parts += [{"type": "step-start"}, call | state]
    parts += [{"type": "step-start"}, {"type": "text", "text": ANSWER}]
    asked = {"role": "user", "parts": [{"type": "text", "text": QUESTION}]}
    return json.dumps([asked, {"role": "assistant", "parts": parts}])


def exchanges(steps):
    messages = openai(steps)
    return [(f"{n:04}", messages[:n], messages[n]) for n in range(1, len(messages), 2)]


def observation(start, asked, reply):
    head = {"type": "GENERATION", "level": "DEFAULT", "traceId": "t", "startTime": start}
    return {**head, "input": {"messages": asked}, "output": reply}


def langfuse(steps):
    return json.dumps({"observations": [observation(*each) for each in exchanges(steps)][::-1]})


def events(asked, reply, why="stop"):
    named = [(f"gen_ai.{each['role']}.message", each) for each in asked]
    return [*named, ("gen_ai.choice", {"finish_reason": why, "message": reply})]


def span_events(steps):
    return lines(
        {
            "name": "chat",
            "start_time": start,
            "attributes": {},
            "events": [
                {"name": name, "attributes": {"gen_ai.event.content": json.dumps(body)}}
                for name, body in events(asked, reply)
            ],
        }
        for start, asked, reply in exchanges(steps)
    )


def log_events(steps):
    return lines(
        {"body": body, "attributes": {"event.name": name}, "trace_id": "t", "span_id": start}
        for start, asked, reply in exchanges(steps)
        for name, body in events(asked, reply)
    )


WRITERS = [
    *(claude_code, codex, mini_version_1, swe_agent_version_0, smolagents, atif, inspect),
    *(bedrock, vercel_version_4, vercel_ui, langfuse, span_events, log_events),
]
