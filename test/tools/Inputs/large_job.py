"""Prints the events of a made-up job of 4,000 ranks that runs for ten hours."""

import json

RANKS, PAUSE, INTERVAL = 4000, 2.0, 100


def event(name, time, rank, **members):
    print(json.dumps({"event": name, "time": time, "rank": rank, "pid": 1, **members}))


for rank in range(RANKS):
    event("start", 20, rank, ranks=RANKS, spares=32, host=f"node{rank // 100}")
    event("finish", 36000, rank, checkpoints=350)
for number in range(1, 351):
    event("checkpoint", number * INTERVAL, 0, iteration=number, bytes=1e9, seconds=PAUSE)
for number in range(1, 21):
    time, rank = number * 1700 + 50, number * 777 % RANKS
    event("failure", time, rank, lost=rank, spares=32 - number)
    event("recovery", time + 10, rank, iteration=number * 17, role="replacement", level="global")
event("move", 3000, 1234, iteration=30, role="replacement")
print("a line that was cut sh")
