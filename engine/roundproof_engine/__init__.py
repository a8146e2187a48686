"""The game and its money, with no clock, randomness, I/O or float. Internal.

`decide` looks at a pit, a round and an event and says what follows; it changes nothing. State then
moves only by remembering what was decided. A worker that restarts remembers the recorded decisions
through the same methods, so it never has to decide anything twice.
"""

ENGINE_VERSION = 1
"""Named in every entry. It rises when the same events would give other results."""
