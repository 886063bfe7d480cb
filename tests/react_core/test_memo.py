import gc

from react_core import run_scenario
from react_core.agent import Tool
from react_core.memo import remembered_with_tools


def test_edits_to_a_log_do_not_each_keep_a_copy_of_its_tools():
    described = [{"name": "kept_once", "parameters": '{"properties": {"a": {}}}'}]
    for edit in range(20):
        replies = ["Action: kept_once[1]", f"Final Answer: {edit}"]
        run_scenario({"question": "?", "replies": replies, "tool_schemas": described})
    gc.collect()
    assert sum(type(each) is Tool and each.name == "kept_once" for each in gc.get_objects()) <= 2


def test_a_reply_is_read_again_only_for_other_tools():
    readings = []
    read = remembered_with_tools(lambda reply, tools: readings.append(tools["f"].schema))
    for kind in ("string", "string", "integer"):
        read("f[1]", {"f": Tool("f", schema={"type": kind})})
    assert readings == [{"type": "string"}, {"type": "integer"}]
