"""The settlement worker.

app.py             Faust: the group, the agent, timers and stopping
partition_task.py  one partition's life on this worker: own, fence, settle, recover
settler.py         the commit and recovery logic, against `kafka.log.Log`
intake.py          one record to its entries, or on to its own partition
arrivals.py        where and when a record arrived, and the alarms for what it claims
sweeps.py          repeating the meters, so that their readers need only the tail
time_slices.py     sharing the thread among partitions
threads.py         what must wait for a disk or a store, outside that thread
volumes/           letting go of old entries, and fetching a round that is named again
"""
