"""Where a study is kept, and the locks by which its workers take turns and know that another is alive.

A lock ends with the process that holds it, so a killed worker's trial is known to be lost at once, with no heartbeat
to wait for. Taking turns also makes SQLite safe for several workers, though it has no row locks.
"""

import hashlib
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from filelock import FileLock, Timeout
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from portrait_depth.errors import InputError

Release = Callable[[], None]

SCHEMES = ("postgresql", "postgres", "postgresql+psycopg")
URL_FORM = "sweep.storage must be null or postgresql://USER@HOST:PORT/DATABASE, with any other @ written as %40"
CONNECT_TIMEOUT = 10
# Within about a minute, the server frees the locks of a machine that has vanished.
KEEPALIVES = {"idle": 30, "interval": 10, "count": 3}
FAILURES = (SQLAlchemyError, optuna.exceptions.StorageInternalError, optuna.exceptions.UpdateFinishedTrialError)


class Storage(ABC):
    def __init__(self, url: sqlalchemy.URL, connect_args: dict[str, Any], closing: ExitStack) -> None:
        with self.turn("tables"):
            options = {"connect_args": connect_args, "pool_pre_ping": True}
            self.database = optuna.storages.RDBStorage(url.render_as_string(), options)
        closing.callback(self.database.engine.dispose)
        closing.callback(self.database.remove_session)

    @abstractmethod
    def lock(self, name: str, *, wait: bool = False) -> Release | None:
        """What releases the lock, or None where it is held already."""

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        release = self.lock(name, wait=True)
        assert release
        try:
            yield
        finally:
            release()


class Embedded(Storage):
    def __init__(self, folder: Path, closing: ExitStack) -> None:
        self._locks = folder / ".locks"
        super().__init__(sqlalchemy.URL.create("sqlite", database=str(folder / "study.db")), {"timeout": 60}, closing)

    def lock(self, name: str, *, wait: bool = False) -> Release | None:
        lock = FileLock(self._locks / f"{_digest(name):x}")
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            return None
        return lock.release


class Postgres(Storage):
    def __init__(self, address: str, closing: ExitStack) -> None:
        url, password = _split_password(address)
        if not importlib.util.find_spec("psycopg"):
            raise InputError('sweep.storage needs a PostgreSQL driver: pip install ".[postgres]"')
        # Apart from the URL, which libraries print.
        connect_args = {"connect_timeout": CONNECT_TIMEOUT} | ({"password": password} if password else {})
        self._engine = sqlalchemy.create_engine(
            url, connect_args=connect_args, poolclass=sqlalchemy.NullPool, isolation_level="AUTOCOMMIT"
        )
        super().__init__(url, connect_args, closing)

    def lock(self, name: str, *, wait: bool = False) -> Release | None:
        """Each on a connection of its own, since one connection may take the same lock twice."""
        with ExitStack() as held:
            connection = held.enter_context(self._engine.connect())
            connection.exec_driver_sql("".join(f"SET tcp_keepalives_{key}={n};" for key, n in KEEPALIVES.items()))
            take = sqlalchemy.func.pg_advisory_lock if wait else sqlalchemy.func.pg_try_advisory_lock
            taken = connection.scalar(sqlalchemy.select(take(_digest(name))))
            return held.pop_all().close if wait or taken else None


@contextmanager
def open_storage(address: str | None, folder: Path) -> Iterator[Storage]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with ExitStack() as closing:
            yield Postgres(address, closing) if address else Embedded(folder, closing)
    except FAILURES as error:
        cause = error.__cause__ or error
        reason = str(getattr(cause, "orig", None) or cause).strip().partition("\n")[0]
        raise InputError(f"the study's storage failed: {reason}; once it works, the same command carries on") from None


def _split_password(address: str) -> tuple[sqlalchemy.URL, Any]:
    try:
        url = sqlalchemy.make_url(address)
    except (ArgumentError, ValueError):
        raise InputError(URL_FORM) from None
    # The rest of a password with an @ would be taken for the host, and printed as one.
    if url.drivername not in SCHEMES or address.count("@") > 1:
        raise InputError(URL_FORM)
    query = {key: value for key, value in url.query.items() if key != "password"}
    bare = sqlalchemy.URL.create("postgresql+psycopg", url.username, None, url.host, url.port, url.database, query)
    return bare, url.password or url.query.get("password")


def _digest(name: str) -> int:
    """63 bits, as PostgreSQL's locks take."""
    return int.from_bytes(hashlib.sha256(f"portrait-depth {name}".encode()).digest()[:8]) >> 1
