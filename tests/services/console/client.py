"""A client that holds every answer of the API to the published OpenAPI document."""

import json
import re
from http.client import HTTPConnection

from jsonschema import Draft202012Validator

from tests.support.real_parts import ROOT

OPENAPI = json.loads((ROOT / "schemas/openapi.json").read_text("utf-8"))


def check(value, schema):
    Draft202012Validator(schema | {"components": OPENAPI["components"]}).validate(value)


def content_of(method, path, status):
    """What the document says that this answer holds."""
    if status != 200:
        return OPENAPI["components"]["responses"]["Problem"]["content"]
    (operations,) = [
        operations
        for template, operations in OPENAPI["paths"].items()
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", template), path.partition("?")[0])
    ]
    return operations[method.lower()]["responses"]["200"]["content"]


class Client:
    url: str

    def open(self, path, method="GET", body=None, **headers):
        connection = HTTPConnection(self.url.removeprefix("http://"), timeout=60)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        # The response then owns the socket, and closing it is hanging up.
        connection.request(method, path, body, headers | {"Connection": "close"})
        return connection.getresponse()

    def get(self, path, method="GET", body=None, **headers):
        """Of a stream, it reads the first event."""
        with self.open(path, method, body, **headers) as response:
            content_type = response.headers.get_content_type()
            if content_type == "text/event-stream":
                response.text = json.dumps(next_event(response)["data"])
            else:
                response.text = response.read().decode()
        if path.startswith("/api/"):
            described = content_of(method, path, response.status)[content_type]
            response.json = json.loads(response.text)
            check(response.json, described.get("x-event-data", described["schema"]))
        return response

    def post(self, path, body, **headers):
        return self.get(path, "POST", json.dumps(body), **headers)


def next_block(stream):
    """The fields up to a blank line. A comment's has the name "", and the end has none."""
    lines = iter(lambda: stream.readline().decode().rstrip("\n"), "")
    return dict(line.split(": ", 1) for line in lines)


def next_event(stream):
    while "data" not in (block := next_block(stream)):
        assert block, "The stream ended."
    return block | {"data": json.loads(block["data"])}
