import json
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit


def post(url, body, **headers):
    """The status and the JSON. A body that is no dict is sent as it is."""
    address = urlsplit(url)
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        data = json.dumps(body) if isinstance(body, dict) else body
        names = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("POST", address.path, data, names)
        response = connection.getresponse()
        return response.status, json.load(response)


def chat(base_url, messages, **keys):
    status, answer = post(f"{base_url}/chat/completions", {"messages": messages, **keys})
    if status != 200:
        raise ConnectionError(answer["error"]["message"])
    return answer["choices"][0]


def calling(name="divide", arguments='{"a": 12, "b": 4}', **keys):
    return json.dumps(
        {"tool_calls": [{"function": {"name": name, "arguments": arguments}}], **keys}
    )
