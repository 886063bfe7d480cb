"""The editor packs a native reply itself, so that typing never waits for the engine."""

import json
import shutil
import subprocess
from pathlib import Path

import playground
from react_core.messages import Call, Message, parse_reply, same_reply, write_reply
from tests.driver import missing

REPLYBOX = Path(playground.__file__).parent / "static" / "editor" / "replybox.js"
CALL = Call("add", '{"a": 1', "x", {"signature": "s"})
REPLIES = [
    "Plain text",
    '{"name": "Ann", "role": "admin"}',
    '{"title": "Hi", "content": "Dear Ann"}',
    '{"content": "Hi", "annotations": []}',
    '{"role": "assistant", "content": "H", "finish_reason": "length"}',
    '{"tool_calls": [{"function": {"name": "now", "arguments": null}}]}',
    '{"tool_calls": [{"function": {"name": "add", "arguments": {"a": 1}}}]}',
    '{"tool_calls": [{}]}',
    '{"content": ',
    write_reply(Message("assistant", "Both é.", (CALL, CALL), "Hmm.")),
]


def test_the_editor_reads_and_writes_a_reply_as_the_loop_does():
    script = f"""
        import {{ pack, unpack }} from {json.dumps(REPLYBOX.as_uri())};
        const messages = {json.dumps(REPLIES)}.map(unpack);
        console.log(JSON.stringify(messages.map((m) => m && [m.content ?? "", pack(m)])));
    """
    node = shutil.which("node") or missing("node is not installed")
    printed = subprocess.check_output([node, "--input-type=module", "-e", script], encoding="utf-8")
    for reply, edited in zip(REPLIES, json.loads(printed), strict=True):
        message = parse_reply(reply)
        assert (edited is None) == message.broken, reply
        if edited:
            assert edited[0] == message.text
            assert same_reply(edited[1], reply), reply
