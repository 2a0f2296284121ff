"""Calls a gateway with the official SDKs: sdks.py PORT TOKEN MODEL...

In each format, a call of a tool is streamed and put together by the SDK. The reply then goes back as
the SDK gave it, with a result, and the answer comes whole.
"""

import json
import sys

import anthropic
import openai

port, token, *models = sys.argv[1:]
origin = f"http://127.0.0.1:{port}"
gpt = openai.OpenAI(base_url=f"{origin}/v1", api_key=token, max_retries=0)
claude = anthropic.Anthropic(base_url=origin, api_key=token, max_retries=0)

QUESTION = {"role": "user", "content": "What is the weather?"}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
RESULT = "Snow."


def chat(model):
    tools = [{"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}]
    ask = {"model": model, "tools": tools}
    usage = {"include_usage": True}
    with gpt.chat.completions.stream(**ask, messages=[QUESTION], stream_options=usage) as stream:
        text = "".join(event.delta for event in stream if event.type == "content.delta")
        reply = stream.get_final_completion()
    message = reply.choices[0].message
    (call,) = message.tool_calls
    assert reply.choices[0].finish_reason == "tool_calls", reply
    result = {"role": "tool", "tool_call_id": call.id, "content": RESULT}
    answer = gpt.chat.completions.create(**ask, messages=[QUESTION, message, result])
    arguments = json.loads(call.function.arguments)
    return text, call.function.name, arguments, reply.usage.total_tokens, answer.choices[0].message.content


def responses(model):
    ask = {"model": model, "tools": [{"type": "function", "name": "weather", "parameters": SCHEMA}]}
    with gpt.responses.stream(**ask, input=QUESTION["content"]) as stream:
        text = "".join(event.delta for event in stream if event.type == "response.output_text.delta")
        reply = stream.get_final_response()
    call = reply.output[-1]
    result = {"type": "function_call_output", "call_id": call.call_id, "output": RESULT}
    answer = gpt.responses.create(**ask, input=[QUESTION, *reply.output, result])
    return text, call.name, json.loads(call.arguments), reply.usage.total_tokens, answer.output_text


def messages(model):
    ask = {"model": model, "max_tokens": 500, "tools": [{"name": "weather", "input_schema": SCHEMA}]}
    with claude.messages.stream(**ask, messages=[QUESTION]) as stream:
        text = "".join(stream.text_stream)
        reply = stream.get_final_message()
    call = reply.content[-1]
    assert reply.stop_reason == "tool_use", reply
    result = {"type": "tool_result", "tool_use_id": call.id, "content": RESULT}
    history = [QUESTION, {"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
    answer = claude.messages.create(**ask, messages=history)
    tokens = reply.usage.input_tokens + reply.usage.output_tokens
    return text, call.name, call.input, tokens, answer.content[-1].text


def runner(model):
    """The SDK's own loop, which first asks the server to store the conversation."""

    @anthropic.beta_tool
    def weather(city: str) -> str:
        """Tells the weather."""
        return RESULT

    loop = claude.beta.messages.tool_runner(model=model, max_tokens=500, tools=[weather], messages=[QUESTION])
    return loop.until_done().content[-1].text


def refusal(request):
    try:
        request()
    except (openai.APIError, anthropic.APIError) as error:
        return f"{type(error).__name__}: {error}"


report = {
    "talks": [talk(model) for model in models for talk in (chat, responses, messages)],
    "runner": runner(models[-1]),
    "models": [[model.id for model in client.models.list()] for client in (gpt, claude)],
    "refusals": [
        refusal(lambda: gpt.chat.completions.create(model=models[0], messages=[QUESTION], n=2)),
        refusal(lambda: gpt.responses.create(model="nobody/model", input="Hello")),
        refusal(lambda: claude.with_options(api_key="wrong").models.list()),
    ],
}
print(json.dumps(report))
