"""ship(item="hinge", count=2), then stock(), as each family's chat template writes them."""

ARGUMENTS = '{"item": "hinge", "count": 2}'
SHIP = f'{{"name": "ship", "arguments": {ARGUMENTS}}}'
STOCK = '{"name": "stock", "arguments": {}}'
PYTHON = '[ship(item="hinge", count=2), stock()]'
M3 = "]<]minimax[>["


def dsml(mark, block):
    return (
        f'<{mark}{block}>\n<{mark}invoke name="ship">\n'
        f'<{mark}parameter name="item" string="true">hinge</{mark}parameter>\n'
        f'<{mark}parameter name="count" string="false">2</{mark}parameter>\n</{mark}invoke>\n'
        f'<{mark}invoke name="stock">\n\n</{mark}invoke>\n</{mark}{block}>'
    )


def coder(tag):
    return (
        f"<{tag}>\n<function=ship>\n<parameter=item>\nhinge\n</parameter>\n"
        f"<parameter=count>\n2\n</parameter>\n</function>\n</{tag}>\n"
        f"<{tag}>\n<function=stock>\n</function>\n</{tag}>"
    )


def gemma(opens, closes, quote):
    return (
        f"{opens}call:ship{{item:{quote}hinge{quote},count:2}}{closes}{opens}call:stock{{}}{closes}"
    )


LEAKS = {
    "Hermes, Qwen": f"<tool_call>\n{SHIP}\n</tool_call>\n<tool_call>\n{STOCK}\n</tool_call>",
    "Qwen coder, Nemotron 3": coder("tool_call"),
    "Seed": coder("seed:tool_call"),
    "Llama 3 JSON": f"<|python_tag|>{SHIP}; {STOCK}<|eom_id|>".replace("arguments", "parameters"),
    "Llama 3 function": f"<function=ship>{ARGUMENTS}</function><function=stock>{{}}</function>",
    "Llama 3.2": PYTHON,
    "Llama 4": f"<|python_start|>{PYTHON}<|python_end|><|eot|>",
    "Mistral Nemo": f"[TOOL_CALLS][{SHIP}, {STOCK}]</s>",
    "Mistral Small": f"[TOOL_CALLS]ship[CALL_ID]a1B2c3D4e[ARGS]{ARGUMENTS}"
    f"[TOOL_CALLS]stock[ARGS]{{}}",
    "DeepSeek V3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>ship\n"
    f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜>\n<｜tool▁call▁begin｜>function<｜tool▁sep｜>stock\n"
    "```json\n{}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "DeepSeek V3.1": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ship<｜tool▁sep｜>{ARGUMENTS}"
    "<｜tool▁call▁end｜><｜tool▁call▁begin｜>stock<｜tool▁sep｜>{}<｜tool▁call▁end｜>"
    "<｜tool▁calls▁end｜>",
    "DeepSeek V3.2": dsml("｜DSML｜", "function_calls"),
    "DeepSeek V4": dsml("｜DSML｜", "tool_calls"),
    "DeepSeek V4.1": dsml("｜DSML｜ ", "calls"),
    "GLM": "<tool_call>ship\n<arg_key>item</arg_key>\n<arg_value>hinge</arg_value>\n"
    "<arg_key>count</arg_key>\n<arg_value>2</arg_value>\n</tool_call>\n<tool_call>stock</tool_call>",
    "Kimi K2": "<|tool_calls_section_begin|><|tool_call_begin|>functions.ship:0"
    f"<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|><|tool_call_begin|>functions.stock:1"
    "<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>",
    "Kimi K3": '<|open|>tools<|sep|><|open|>call tool="ship" index="1"<|sep|>'
    '<|open|>argument key="item" type="string"<|sep|>hinge<|close|>argument<|sep|>'
    '<|open|>argument key="count" type="number"<|sep|>2<|close|>argument<|sep|><|close|>call<|sep|>'
    '<|open|>call tool="stock" index="2"<|sep|><|close|>call<|sep|><|close|>tools<|sep|>',
    "gpt-oss": "<|start|>assistant<|channel|>commentary to=functions.ship <|constrain|>json"
    f"<|message|>{ARGUMENTS}<|call|><|start|>assistant to=functions.stock<|channel|>commentary json"
    "<|message|>{}<|call|>",
    "Gemma 3": '```tool_code\nprint(default_api.ship(item="hinge", count=2))\nprint(stock())\n```',
    "Gemma 4": gemma("<|tool_call>", "<tool_call|>", '<|"|>'),
    "FunctionGemma": gemma("<start_function_call>", "<end_function_call>", "<escape>"),
    "Granite 3": f"<|tool_call|>[{SHIP}, {STOCK}]",
    "Granite 20B": f"<function_call> {SHIP} <function_call> {STOCK}",
    "Phi-4": f"<|tool_call|>{SHIP}<|/tool_call|><|tool_call|>{STOCK}<|/tool_call|>",
    "Phi-4 functools": f"functools[{SHIP}, {STOCK}]",
    "Command R": f"<|START_ACTION|>[\n  {SHIP},\n  {STOCK}\n]<|END_ACTION|>".replace(
        '"name"', '"tool_call_id": "0", "tool_name"'
    ).replace("arguments", "parameters"),
    "Nemotron": f"<TOOLCALL>[{SHIP}, {STOCK}]</TOOLCALL>",
    "LFM2": f"<|tool_call_start|>{PYTHON}<|tool_call_end|>",
    "Olmo 3": "<function_calls>ship(item='hinge', count=2)\nstock()</function_calls>",
    "Apertus": f'<|tools_prefix|>[{{"ship": {ARGUMENTS}}}, {{"stock": {{}}}}]<|tools_suffix|>',
    "MiniMax M2": '<minimax:tool_call>\n<invoke name="ship">\n'
    '<parameter name="item">hinge</parameter>\n<parameter name="count">2</parameter>\n'
    '</invoke>\n<invoke name="stock">\n</invoke>\n'
    "</minimax:tool_call>",
    "MiniMax M3": f'{M3}<tool_call>\n{M3}<invoke name="ship">{M3}<item>hinge{M3}</item>'
    f'{M3}<count>2{M3}</count>{M3}</invoke>\n{M3}<invoke name="stock">{M3}</invoke>\n'
    f"{M3}</tool_call>",
}
