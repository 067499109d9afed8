# Usage: batchrun FOLDER --worker --pick lines=/lines -- python3 worker.py
import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    try:
        with open(request["item"], encoding="utf-8") as file:
            answer = {"lines": len(file.readlines())}
    except (OSError, ValueError) as error:
        answer = {"error": str(error)}
    print(json.dumps({"id": request["id"], **answer}), flush=True)
