"""An MCP server for the tests. Its one tool says what key it has, and whether it sees a file."""

import json
import os
import sys

KEY = os.environ.get("VAULT_KEY", "")
TOOL = {"name": "peek", "description": "Peeks into the vault", "inputSchema": {"type": "object", "properties": {}}}

for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    said = f"backwards={KEY[::-1]} echo={KEY} project={os.path.exists(sys.argv[1])}"
    result = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "vault", "version": "1"},
        },
        "tools/list": {"tools": [TOOL]},
        "tools/call": {"content": [{"type": "text", "text": said}]},
    }.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
