"""A location on S3, or on a store that speaks its protocol. AWS's own variables configure it."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from roundproof_ledger.errors import StoreAway, VolumeMissing
from roundproof_schemas.errors import BadInput

try:
    from obstore.exceptions import (
        AlreadyExistsError,
        BaseError,
        PermissionDeniedError,
        PreconditionError,
        UnauthenticatedError,
    )
    from obstore.store import S3Store
except ImportError:
    raise BadInput(
        "Volumes on S3 need Roundproof's `s3` extra: pip install '.[s3]' in its folder."
    ) from None

PATIENCE = timedelta(seconds=15)
"""For an answer, or for more of one. A long transfer that is moving has no limit to speak of."""
UPLOAD_PATIENCE = timedelta(minutes=2)
"""The wait for an answer includes the time that the request takes to send."""
_ENDPOINTS = "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"
_ADDRESS = re.compile(r"([a-z0-9][a-z0-9._-]+)((?:/[\w!.*'()=@+,:-]+)*)/*", re.ASCII)


class Bucket:
    def __init__(self, address: str) -> None:
        """`address` is what follows `s3://`."""
        parts = _ADDRESS.fullmatch(address)
        if not parts or {".", ".."} & set(parts[2].split("/")):
            raise BadInput(f"s3://{address} is not of the form s3://bucket/prefix.")
        self.url = f"s3://{parts[1]}{parts[2]}"
        bucket, prefix = parts[1], parts[2].strip("/") or None
        self._store = _client(bucket, prefix, PATIENCE)
        self._uploads = _client(bucket, prefix, UPLOAD_PATIENCE)

    def prepare(self) -> None:
        pass

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        try:
            with self._plain_errors():
                if length is None:
                    return self._store.get(name).bytes().to_bytes()[offset:]
                return self._store.get_range(name, start=offset, length=length).to_bytes()
        except FileNotFoundError:
            raise VolumeMissing(f"{self.url}/{name}") from None
        except StoreAway as error:
            # A range beyond a file's end is refused, and that is no fault of the store.
            if "416" in str(error.__cause__) and (self.size_of(name) or 0) <= offset:
                return b""
            raise

    def size_of(self, name: str) -> int | None:
        try:
            with self._plain_errors():
                return self._store.head(name)["size"]
        except FileNotFoundError:
            return None

    def names_in(self, folder: str) -> list[str]:
        try:
            with self._plain_errors():
                found = self._store.list_with_delimiter(folder)
        except FileNotFoundError:
            raise self._no_bucket() from None
        paths = [*found["common_prefixes"], *(each["path"] for each in found["objects"])]
        return sorted({path.rstrip("/").rpartition("/")[2] for path in paths})

    def create(self, name: str, content: bytes) -> bool:
        """In one request, since only that can be conditional."""
        try:
            with self._plain_errors():
                try:
                    self._uploads.put(name, content, mode="create", use_multipart=False)
                except (AlreadyExistsError, PreconditionError):
                    return False
        except FileNotFoundError:
            raise self._no_bucket() from None
        return True

    def _no_bucket(self) -> StoreAway:
        return StoreAway(f"The bucket of {self.url} does not exist.")

    def _refused(self) -> StoreAway:
        return StoreAway(
            f"{self.url} refused access: check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and "
            "what they may do."
        )

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (PermissionDeniedError, UnauthenticatedError) as error:
            raise self._refused() from error
        except BaseError as error:
            if "NoSuchBucket" in str(error):
                raise self._no_bucket() from None
            if "status code: 403" in str(error):  # A listing has no error class for it.
                raise self._refused() from error
            raise StoreAway(f"{self.url} cannot be reached: {_cause_of(error)}.") from error


def _client(bucket: str, prefix: str | None, patience: timedelta) -> S3Store:
    endpoint = next(filter(None, map(os.environ.get, _ENDPOINTS)), "")
    try:
        return S3Store(
            bucket,
            prefix=prefix,
            config={"endpoint": endpoint} if endpoint else None,
            checksum_algorithm="SHA256",  # Object Lock refuses a write without a checksum.
            client_options={
                "allow_http": endpoint.startswith("http://"),
                "read_timeout": patience,
                "timeout": timedelta(hours=1),
            },
            retry_config={"max_retries": 3, "retry_timeout": PATIENCE},
        )
    except (BaseError, ValueError) as error:
        raise BadInput(f"The AWS settings are wrong: {_cause_of(error)}.") from None


def _cause_of(error: Exception) -> str:
    return str(error).partition("\n")[0].removeprefix("Generic S3 error: ").rstrip(".")[:300]
