# Usage: workers.py worker, or workers.py pool FOLDER PROCESSES. One function over many files.
import json
import sys


def count_members(path):
    with open(path, encoding="utf-8") as file:
        return len(json.load(file))


def work():
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps({"id": request["id"], "count": count_members(request["item"])}), flush=True)


def pool(folder, processes):
    import multiprocessing
    import os

    paths = [os.path.join(top, name) for top, _, names in os.walk(folder) for name in names]
    with multiprocessing.Pool(int(processes)) as workers:
        print(sum(workers.map(count_members, paths)))


if __name__ == "__main__":
    work() if sys.argv[1] == "worker" else pool(*sys.argv[2:])
