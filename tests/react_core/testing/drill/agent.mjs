// An agent in another language, over Anthropic's Messages, which checks nothing.
const tools = [{ name: "divide", input_schema: { type: "object", required: ["a", "b"] } }];
const messages = [{ role: "user", content: "What is 12 divided by 4?" }];
for (;;) {
  const response = await fetch(`${process.env.ANTHROPIC_BASE_URL}/v1/messages`, {
    method: "POST",
    body: JSON.stringify({ model: "any", max_tokens: 99, messages, tools }),
  });
  const { content, stop_reason } = await response.json();
  if (stop_reason !== "tool_use") {
    console.log(content[0].text);
    break;
  }
  const results = content.map(({ id, input }) => ({
    type: "tool_result",
    tool_use_id: id,
    content: String(input.a / input.b),
  }));
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}
