"""Just enough of an editor to talk to `tensorcli lsp` over its real standard input and output."""

import json
import subprocess
import sys
from itertools import count

EVERYTHING = {"start": {"line": 0, "character": 0}, "end": {"line": 10**6, "character": 0}}


class Client:
    def __init__(self, **capabilities):
        command = [sys.executable, "-m", "tensorcli", "lsp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.numbers, self.versions, self.published = count(1), {}, []
        self.request("initialize", processId=None, rootUri=None, capabilities=capabilities)
        self.send("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            try:
                self.request("shutdown")
                self.send("exit", None)
                assert self.process.wait(60) == 0
            finally:
                self.process.kill()

    def send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def request(self, method, **params):
        self.send(method, params or None, id=(number := next(self.numbers)))
        while True:
            headers = dict(line.split(b": ") for line in iter(lambda: self.process.stdout.readline().strip(), b""))
            message = json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))
            if message.get("method") == "textDocument/publishDiagnostics":
                self.published.append(message["params"])
            elif message.get("id") == number:
                return message["result"]

    def type(self, path, text):
        version = self.versions[path] = self.versions.get(path, 0) + 1
        document = {"uri": path.as_uri(), "version": version}
        if version == 1:
            self.send("textDocument/didOpen", {"textDocument": document | {"languageId": "python", "text": text}})
        else:
            self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def ask(self, method, path, **params):
        return self.request(f"textDocument/{method}", textDocument={"uri": path.as_uri()}, **params)

    def hints(self, path):
        hints = self.ask("inlayHint", path, range=EVERYTHING)
        return [(hint["position"]["line"], hint["position"]["character"], hint["label"]) for hint in hints]

    def actions(self, path):
        return self.ask("codeAction", path, range=EVERYTHING, context={"diagnostics": []})

    def diagnostics(self, path):
        self.actions(path)  # it waits for the causes
        return [each for each in self.published if each["uri"] == path.as_uri()][-1]["diagnostics"]
