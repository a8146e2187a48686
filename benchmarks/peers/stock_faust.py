"""A stock Faust agent that only reads. Arguments: broker, topic, group, folder."""

import sys

import faust

broker, topic, group, folder = sys.argv[1:5]
app = faust.App(group, broker=f"kafka://{broker}", datadir=folder, web_enabled=False)


@app.agent(app.topic(topic))
async def read(events):
    count = 0
    async for _ in events:
        count += 1
        if count % 1000 == 0:
            print(f"read {count}.", file=sys.__stderr__, flush=True)


sys.argv[1:] = ["worker"]
app.main()
