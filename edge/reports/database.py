"""The SQLite file. Times are Unix seconds, and a `crossing` of '' stands for the whole unit."""

import contextlib
import fcntl
import os
import sqlite3
import uuid
from collections.abc import Iterator
from pathlib import Path

from edge import InputError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"Kerb", "big")
QUARTER_S, DAY_S = 900, 86_400
BUSY_S = 30.0
PRUNE_ROWS = 2000  # of each table at a time, so that the collector never stalls

WHOLE_UNIT = ""
COLLECTOR = ""  # the site in whose spans the collector was listening
WATCHING = ""  # the fault of a span with none

COUNTS = (
    *("crossed", "pedestrians", "riders", "calls", "cancels"),
    *("started", "started_signal_known", "started_against_signal", "events_lost"),
)
SAMPLES = ("from_kerbs", "waits_s", "speeds_mps")  # numbers, each followed by a space

# Rows age by `written_s`, the collector's own clock, since a unit's may be wrong.
TABLES = {
    "events": "id TEXT, time_s REAL, type TEXT, fields TEXT, UNIQUE (site, id)",
    "changes": "topic TEXT, time_s REAL, state TEXT",
    "spans": "crossing TEXT, fault TEXT, from_s REAL, until_s REAL, UNIQUE (site, crossing, from_s)",
    "quarters": f"""crossing TEXT, start_s INTEGER, {", ".join(f"{name} INTEGER" for name in COUNTS)},
        {", ".join(f"{name} TEXT" for name in SAMPLES)}, UNIQUE (site, crossing, start_s)""",
    "units": "status TEXT, health TEXT, heard_s REAL, clock_error_s REAL, last_id TEXT, UNIQUE (site)",
}


def in_memory() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    _create(db)
    return db


@contextlib.contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """A commit is on the disk when it returns. Reports can read meanwhile."""
    with _blaming(path, "write"), open(path, "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another collector is writing {path}") from None
        with contextlib.closing(sqlite3.connect(path.absolute(), timeout=BUSY_S)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                _create(db)
            _check(db, path)
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16000000"
            )
            yield db


@contextlib.contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot, whatever the collector writes meanwhile."""
    path = path.resolve()
    # Reading makes a write-ahead log. Where it cannot, and none is there, no collector is running.
    at_rest = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    address = path.as_uri() + ("?immutable=1" if at_rest else "?mode=ro")
    with _blaming(path, "read"), contextlib.closing(sqlite3.connect(address, uri=True, timeout=BUSY_S)) as db:
        db.execute("BEGIN")
        _check(db, path)
        yield db


def is_database(path: Path) -> bool:
    with _blaming(path, "read"), open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def client_id(db: sqlite3.Connection) -> str:
    """It names the session at the broker, which so belongs to the file and moves with it."""
    return db.execute("SELECT client_id FROM collector").fetchone()[0]


def prune(db: sqlite3.Connection, before_s: float) -> None:
    """Rows are numbered as they come, so the oldest are the first."""
    for table in TABLES:
        oldest = f"SELECT rowid FROM {table} ORDER BY rowid LIMIT {PRUNE_ROWS}"
        db.execute(f"DELETE FROM {table} WHERE rowid IN ({oldest}) AND written_s < ?", [before_s])


def _create(db: sqlite3.Connection) -> None:
    with db:
        db.execute("BEGIN")
        for table, columns in TABLES.items():
            db.execute(f"CREATE TABLE {table} (written_s REAL, site TEXT, {columns})")
        db.execute("CREATE TABLE collector (client_id TEXT)")
        db.execute("INSERT INTO collector VALUES (?)", ["kerbcollect" + uuid.uuid4().hex[:12]])  # 23 suit any broker
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {FORMAT}")


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is another program's database")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise InputError(f"{path} is of format {found}, and this release reads format {FORMAT}: upgrade Kerbwatch")


@contextlib.contextmanager
def _blaming(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.DatabaseError) as error:
        raise InputError(f"cannot {verb} {path}: {getattr(error, 'strerror', None) or error}") from None
