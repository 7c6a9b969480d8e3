"""The bugs that people have, whatever assay assumes, each beside the same system with the bug mended."""

import random
from collections.abc import Callable, Hashable
from typing import Any

from secretive import Kinds, Row, Twins, dot

# From whether it is faulty, the hidden state and an input, to the outcomes. An input without any is refused.
Behaviour = Callable[[bool, Any, str], Row[Any]]


def twins(
    rng: random.Random, inputs: str, start: Hashable, behave: Behaviour, formula: str = 'F "fault"'
) -> Twins:
    names = rng.sample(inputs.split(), len(inputs.split()))

    def system(faulty: bool) -> str:
        return dot(names, ("ok", start), lambda _, state, name: behave(faulty, state, name))

    must_finish = "done" in formula
    return Twins(system(True), system(False), formula, not must_finish, 0.95 if must_finish else 0.05)


def within(rng: random.Random, steps: int) -> str:
    """A fault within some more than so many steps, or at any time."""
    return rng.choice(['F "fault"', f'F<={round(steps * rng.uniform(1.3, 2))} "fault"'])


def sure(shown: str, state: Hashable) -> Row[Any]:
    return [(1, shown, state)]


def lockout(rng: random.Random) -> Twins:
    """Once logged in, too many wrong PINs in a row lock the account, and the right one then crashes."""
    limit = rng.randint(5, 12)

    def behave(faulty: bool, wrong: int | None, name: str) -> Row[Any]:
        if wrong is None:
            return sure("welcome", 0) if name == "login" else sure("denied", None)
        if name == "bad_pin":
            return sure("denied", min(wrong + 1, limit))
        if name == "pin":
            return sure("fault" if faulty and wrong == limit else "ok", 0)
        return sure("bye", None) if name == "logout" else sure("ok", wrong)

    return twins(rng, "login logout pin bad_pin balance", None, behave, within(rng, limit + 4))


def leak(rng: random.Random) -> Twins:
    """A handle leaks each time that a file is opened, written and then aborted. A flush frees them all."""
    handles = rng.randint(8, 30)

    def behave(faulty: bool, state: tuple[str, int], name: str) -> Row[Any]:
        phase, leaked = state
        match phase, name:
            case "closed", "open":
                return sure("fault" if leaked == handles else "opened", ("open", leaked))
            case "closed", "flush":
                return sure("ok", ("closed", 0))
            case "open" | "dirty", "write":
                return sure("written", ("dirty", leaked))
            case "open" | "dirty", "abort":
                return sure("closed", ("closed", leaked + (faulty and phase == "dirty")))
        return sure("error", state)

    return twins(rng, "open write abort flush", ("closed", 0), behave, within(rng, 3 * handles + 1))


def wrap(rng: random.Random) -> Twins:
    """A sequence number wraps, and acknowledgements are then mishandled. Reconnecting restarts it."""
    size = rng.choice([64, 128, 256])

    def behave(faulty: bool, sent: int, name: str) -> Row[Any]:
        if name == "send":
            return sure("ok", min(sent + faulty, size))
        return sure("fault" if name == "ack" and sent == size else "ok", 0 if name == "reconnect" else sent)

    return twins(rng, "send ack ping reconnect", 0, behave, within(rng, size))


def eviction(rng: random.Random) -> Twins:
    """A session is evicted in silence, unless it is read now and then. Only a later read shows it."""
    room = rng.randint(20, 150)

    def behave(faulty: bool, age: int | None, name: str) -> Row[Any]:
        if name == "store":
            return sure("ok", 0)
        if age is None:
            return sure("none" if name == "load" else "ok", None)
        if name == "load":
            return sure("fault" if age == room else "found", 0)
        return sure("ok", min(age + (faulty and name == "fill"), room))

    return twins(rng, "store fill load stats", None, behave, within(rng, room + 2))


def streak(rng: random.Random) -> Twins:
    """So many timeouts in a row bring it down. A success or any other input starts the count again."""
    limit, chance = rng.randint(5, 8), rng.uniform(0.55, 0.7)

    def behave(faulty: bool, count: int, name: str) -> Row[Any]:
        if name != "call":
            return sure("ok", 0)
        shown = "fault" if faulty and count + 1 == limit else "timeout"
        return [(chance, shown, (count + 1) % limit), (1 - chance, "ok", 0)]

    return twins(rng, "call health config metrics", 0, behave, within(rng, 60))


def rate_limit(rng: random.Random) -> Twins:
    """Reads and writes each have a quota. It crashes if both are used up before a tick renews them."""
    quota = rng.randint(6, 14)

    def behave(faulty: bool, used: tuple[int, int], name: str) -> Row[Any]:
        if name == "tick":
            return sure("ok", (0, 0))
        used = (min(used[0] + (name == "read"), quota), min(used[1] + (name == "write"), quota))
        return sure("fault" if faulty and used == (quota, quota) else "ok", used)

    return twins(rng, "read write tick status", (0, 0), behave, within(rng, 2 * quota))


def after_retry(rng: random.Random) -> Twins:
    """A payment that timed out, was retried and is then refunded is paid back twice."""
    loss = rng.uniform(0.02, 0.1)

    def behave(faulty: bool, phase: str, name: str) -> Row[Any]:
        match phase, name:
            case _, "pay":
                return [(loss, "timeout", "unsure"), (1 - loss, "paid", "paid")]
            case "unsure", "retry":
                return sure("paid", "retried")
            case "paid" | "retried", "refund":
                return sure("fault" if faulty and phase == "retried" else "refunded", "idle")
            case _, "cancel":
                return sure("ok", "idle")
        return sure("ok", phase)

    return twins(rng, "pay retry refund cancel list", "idle", behave, within(rng, 20))


def lost_packets(rng: random.Random) -> Twins:
    """Each lost packet keeps its buffer until the link is closed."""
    buffers, loss = rng.randint(5, 12), rng.uniform(0.08, 0.2)

    def behave(faulty: bool, kept: int, name: str) -> Row[Any]:
        if name != "send":
            return sure("ok", 0 if name == "close" else kept)
        return [(loss, "fault" if kept == buffers else "lost", kept + faulty), (1 - loss, "acked", kept)]

    return twins(rng, "send close poll", 0, behave, within(rng, round(buffers / loss)))


def handshake(rng: random.Random) -> Twins:
    """Messages out of turn are refused. A few renegotiations in a row break the next data."""
    turns, limit = ["hello", "key", "verify", "finish"], rng.randint(2, 4)

    def behave(faulty: bool, state: tuple[int, int], name: str) -> Row[Any]:
        turn, renewals = state
        if name == "alert":
            return sure("ok", (0, 0))
        if turn < len(turns):
            return sure(f"got_{name}", (turn + 1, renewals)) if name == turns[turn] else []
        if name == "renew":
            return sure("got_hello", (1, min(renewals + faulty, limit)))
        return sure("fault" if renewals == limit else "echo", (turn, 0)) if name == "data" else []

    return twins(rng, " ".join(turns) + " renew data alert", (0, 0), behave, within(rng, 4 * limit + 6))


def stale_read(rng: random.Random) -> Twins:
    """Five calls in order leave a stale entry in a cache. Calls that only look do not disturb that."""
    word = ["put", "get", "begin", "delete", "rollback"]

    def behave(faulty: bool, matched: int, name: str) -> Row[Any]:
        if matched == len(word) and name == "get":
            return sure("fault" if faulty else "ok", 0)
        if name in ("count", "ping"):
            return sure("ok", matched)
        return sure("ok", matched + 1 if word[matched : matched + 1] == [name] else int(name == word[0]))

    return twins(rng, " ".join(word) + " count ping", 0, behave, within(rng, 30))


def starvation(rng: random.Random) -> Twins:
    """Any step may finish a job, until urgent work has put it off too often in a row."""
    patience, finishing = rng.randint(3, 6), rng.uniform(0.05, 0.12)

    def behave(faulty: bool, put_off: int, name: str) -> Row[Any]:
        if put_off == patience:
            return sure("busy", put_off)
        return [(finishing, "done", 0), (1 - finishing, "busy", put_off + faulty if name == "urgent" else 0)]

    return twins(rng, "urgent normal poll", 0, behave, rng.choice(['F "done"', 'F<=100 "done"']))


def corruption(rng: random.Random) -> Twins:
    """Compacting straight after a snapshot damages an index for good, and lookups then fail now and then."""
    risk = rng.uniform(0.02, 0.06)

    def behave(faulty: bool, phase: str, name: str) -> Row[Any]:
        if phase == "damaged":
            return [(risk, "fault", phase), (1 - risk, "ok", phase)] if name == "find" else sure("ok", phase)
        if (phase, name) == ("snapshot", "compact") and faulty:
            return sure("ok", "damaged")
        return sure("ok", "snapshot" if name == "snapshot" else "sound")

    return twins(rng, "insert find snapshot compact stats", "sound", behave, within(rng, 25))


def overload(rng: random.Random) -> Twins:
    """A long queue makes it likelier that a job is dropped. A few are dropped anyway."""
    long, raised = rng.randint(10, 25), rng.uniform(0.02, 0.05)

    def behave(faulty: bool, queued: int, name: str) -> Row[Any]:
        if name != "submit":
            return sure("ok", 0 if name == "drain" else queued)
        risk = raised if faulty and queued == long else 0.0002
        return [(risk, "fault", 0), (1 - risk, "ok", min(queued + 1, long))]

    return twins(rng, "submit drain status", 0, behave, 'F<=60 "fault"')


def ageing(rng: random.Random) -> Twins:
    """A token expires after some hundred calls of any kind, and one kind of call does not renew it."""
    life = rng.randint(150, 700)

    def behave(faulty: bool, age: int, name: str) -> Row[Any]:
        if age == life:
            return sure("fault" if name == "upload" else "ok", 0)
        return sure("ok", age + faulty)

    return twins(rng, "list upload download", 0, behave)


def shrinking_buffer(rng: random.Random) -> Twins:
    """A queue that has grown large crashes when it is next drained."""
    large = rng.randint(8, 32)

    def behave(faulty: bool, state: tuple[int, bool], name: str) -> Row[Any]:
        size, has_grown = state
        if name == "push":
            return sure("ok", (min(size + faulty, 2 * large), has_grown or size + 1 == large))
        if name == "pop":
            return sure("fault" if has_grown and size == 1 else "ok", (max(size - 1, 0), has_grown))
        return sure("ok", (0, False) if name == "clear" else state)

    return twins(rng, "push pop clear peek", (0, False), behave, within(rng, 2 * large + 10))


def racy_flush(rng: random.Random) -> Twins:
    """Flushing a long backlog sometimes crashes it."""
    long, risk = rng.randint(15, 50), rng.uniform(0.25, 0.5)

    def behave(faulty: bool, backlog: int, name: str) -> Row[Any]:
        if name == "flush" and backlog == long:
            return [(risk, "fault", 0), (1 - risk, "ok", 0)]
        kept = backlog if name in ("append", "size") else 0
        return sure("ok", min(kept + (faulty and name == "append"), long))

    return twins(rng, "append flush truncate size", 0, behave, within(rng, long + 1))


def silent_mode(rng: random.Random) -> Twins:
    """A setting that shows in no reply makes one call leak, until the setting is taken back."""
    room = rng.randint(10, 40)

    def behave(faulty: bool, leaked: int | None, name: str) -> Row[Any]:
        if name in ("trace_on", "trace_off"):
            return sure("ok", 0 if name == "trace_on" else None)
        if leaked is None or name != "call":
            return sure("ok", leaked)
        return sure("fault" if leaked == room else "ok", leaked + faulty)

    return twins(rng, "trace_on trace_off call list stats", None, behave, within(rng, room + 2))


def compaction(rng: random.Random) -> Twins:
    """After many deletions, a compaction and then a read crash it."""
    many = rng.randint(10, 40)

    def behave(faulty: bool, deleted: int | None, name: str) -> Row[Any]:
        if deleted is None:
            return sure("fault" if name == "read" else "ok", None if name == "stats" else 0)
        if name == "compact":
            return sure("ok", None if deleted == many else 0)
        return sure("ok", min(deleted + (faulty and name == "delete"), many))

    return twins(rng, "delete compact read write stats", 0, behave, within(rng, many + 4))


def flapping(rng: random.Random) -> Twins:
    """A link that is brought up, used and dropped again and again is banned. No reply shows its state."""
    flaps, turn = rng.randint(5, 15), ["up", "send", "down"]

    def behave(faulty: bool, done: int, name: str) -> Row[Any]:
        if name == turn[done % 3]:
            return sure("fault" if done + 1 == 3 * flaps else "ok", done + faulty)
        return sure("ok", 0 if name in ("rest", "restart") else done)

    return twins(rng, "up send down rest restart", 0, behave, within(rng, 3 * flaps))


BUGS: Kinds = {
    "lockout after a login": lockout,
    "leak over three calls": leak,
    "counter that wraps": wrap,
    "silent eviction": eviction,
    "streak of timeouts": streak,
    "two quotas": rate_limit,
    "refund after a retry": after_retry,
    "lost packets": lost_packets,
    "handshake": handshake,
    "stale read": stale_read,
    "starvation": starvation,
    "corruption": corruption,
    "overload": overload,
    "expiry": ageing,
    "grown and drained": shrinking_buffer,
    "racy flush": racy_flush,
    "silent setting": silent_mode,
    "compaction": compaction,
    "flapping": flapping,
}
