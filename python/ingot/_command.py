"""Calls the command, which does all the work that is not on arrays."""

import json
import os
import subprocess
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import ingot_command

File: TypeAlias = str | os.PathLike[str]
Option: TypeAlias = File | bool | int | float | Sequence[Any] | Mapping[str, Any] | None
Options: TypeAlias = Mapping[str, Option]

_FLAGS = {"backends": "compute", "shapes": "input-tensor-shape", "data": "input-tensor-data"}


class Error(Exception):
    """A failure, with the command's message."""


class ModelWarning(UserWarning):
    """A warning or a note of the command's, such as that a layer fell back to a later backend."""


def _text(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    return ",".join(str(item) for item in np.ravel(value).tolist())


def _flags(name: str, value: Option) -> Iterator[str]:
    flag = "--" + _FLAGS.get(name, name.replace("_", "-"))
    if value is True:
        yield flag
    elif isinstance(value, Mapping):
        yield from (f"{flag}={key}={_text(item)}" for key, item in value.items())
    elif isinstance(value, Sequence) and not isinstance(value, str):
        texts = [_text(item) for item in value]
        if name == "shapes":  # one shape, or one for each input
            texts = [(":" if any(np.ndim(item) for item in value) else ",").join(texts)]
        yield from (f"{flag}={text}" for text in texts)
    elif value is not None and value is not False:
        yield f"{flag}={_text(value)}"


def _callers_level() -> int:
    frames = traceback.walk_stack(sys._getframe(1))
    return 1 + next(
        level for level, (frame, _) in enumerate(frames) if frame.f_globals.get("__package__") != "ingot"
    )


def call(subcommand: str, model: File | None = None, options: Options | None = None) -> str:
    """Returns what the command prints. Its warnings become Python's, and its failure an Error."""
    words = [word for name, value in (options or {}).items() for word in _flags(name, value)]
    if model is not None:
        path = os.fspath(model)
        words.append(os.path.join(".", path) if path.startswith("-") else path)
    finished = subprocess.run(
        [os.environ.get("INGOT_COMMAND") or ingot_command.PATH, subcommand, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    messages = [text.strip() for text in ("\n" + finished.stderr).split("\ningot: ")]
    for message in messages:
        if message.startswith(("warning: ", "note: ")):
            warnings.warn(message.splitlines()[0].split(": ", 1)[1], ModelWarning, _callers_level())
    if finished.returncode < 0:
        raise Error(f"the command was ended by signal {-finished.returncode}")
    if finished.returncode != 0:
        raise Error(messages[-1].removesuffix("\nRun with --help for the options."))
    return finished.stdout


def ask(subcommand: str, model: File, options: Options) -> Any:
    return json.loads(call(subcommand, model, options))


def version() -> str:
    return call("--version").split()[-1]


def inspect(model: File, *, html: File | None = None, **options: Option) -> dict[str, Any]:
    """Returns the steps, kernels and memory that `ingot inspect --json` prints.

    With `html` it also writes the web page to that file. The page may show a list of targets, and the
    result is then that of the first.
    """
    if html is not None:
        call("inspect", model, {**options, "html": True, "output": html})
        options.pop("measure", None)
        if isinstance(targets := options.get("target"), list | tuple) and targets:
            options["target"] = targets[0]
    return dict(ask("inspect", model, {**options, "json": True}))


def bench(model: File, **options: Option) -> dict[str, Any]:
    """Returns what `ingot bench --json` prints: times on the host, and instructions on another target."""
    return dict(ask("bench", model, {**options, "json": True}))


def export(model: File, folder: File, **options: Option) -> Path:
    """Writes the model to `folder` as a library with a C interface, as `ingot export` does."""
    call("export", model, {**options, "output": folder})
    return Path(folder)
