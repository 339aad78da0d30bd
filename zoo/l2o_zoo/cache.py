"""The models that have been downloaded.

A model's folder is named by the checksum of its card, so its content never changes. An address is
a small file that names a folder. That is written last, once both files have been checked, so
neither a failure nor a second process can leave or see half a model.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

lazy import pooch
lazy from filelock import FileLock

from l2o_envs.core.errors import InputError, blame
from l2o_envs.core.files import read_bytes, write_atomically
from l2o_zoo.address import Address, is_address, parse_address
from l2o_zoo.card import CARD, MAX_CARD_BYTES, WEIGHTS, ModelCard, arrays_of, checksum
lazy from l2o_zoo.transfer import fetch


def cache_folder() -> Path:
    """``$L2O_ZOO_CACHE``, or a folder in the user's cache."""
    if chosen := os.environ.get("L2O_ZOO_CACHE"):
        return Path(chosen).expanduser()
    return Path(pooch.os_cache("l2o-envs"), "zoo")


def pull(source: str, *, refresh: bool = True) -> Path:
    """Download a model and return its folder. Without ``refresh``, any cached version will do."""
    with blame(source):
        if not is_address(source):
            raise InputError("only a model at hf://owner/repo or https://... can be downloaded")
        address = parse_address(source)
        settled = not refresh or address.pin
        if settled and (folder := _cached(address)):
            return folder
        pointer = _pointer(address)
        pointer.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(pointer.with_suffix(".lock")):  # who waits here need not download too
            folder = (_cached(address) if settled else None) or _download(address)
            if not address.pin:
                write_atomically(pointer, folder.name.encode())
        return folder


def card_at(source: str) -> bytes:
    """The cached card of an address, or else the server's. No weights are downloaded."""
    with blame(source):
        folder = _cached(address := parse_address(source))
        return read_bytes(folder / CARD) if folder else _fetch_card(address)


def _pointer(address: Address) -> Path:
    return cache_folder() / "addresses" / checksum(address.urls[CARD].encode())


def _cached(address: Address) -> Path | None:
    with suppress(OSError, ValueError):
        return _intact(address.pin or _pointer(address).read_text())
    return None


def _intact(digest: str) -> Path | None:
    """The folder of the card with this checksum, unless a file is missing or damaged."""
    folder = cache_folder() / "models" / digest
    with suppress(InputError):
        if checksum(content := read_bytes(folder / CARD, MAX_CARD_BYTES)) == digest:
            ModelCard.from_json(content).check_weights(read_bytes(folder / WEIGHTS))
            return folder
    return None


def _fetch_card(address: Address) -> bytes:
    content = fetch(address, CARD)
    if address.pin not in (None, checksum(content)):
        raise InputError(f"its {CARD} has the checksum {checksum(content)}, not that after #")
    return content


def _download(address: Address) -> Path:
    content = _fetch_card(address)
    if folder := _intact(checksum(content)):
        return folder
    with blame(CARD):
        card = ModelCard.from_json(content)
    card.check_class()
    card.check_weights(weights := fetch(address, WEIGHTS))
    arrays_of(weights)  # the checksum may be that of a broken file
    folder = cache_folder() / "models" / checksum(content)
    write_atomically(folder / WEIGHTS, weights)
    write_atomically(folder / CARD, content)
    print(f"Downloaded {len(weights) / 1e6:.2f} MB into {folder}", file=sys.stderr)
    return folder
