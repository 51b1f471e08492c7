"""Command-line flags made from dataclasses of settings, with absl's flag files."""

import dataclasses
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from absl import flags


def setting(default: Any, text: str, choices: Sequence[str] = ()) -> Any:
    """A dataclass field that can be set by the flag of its name."""
    return dataclasses.field(default=default, metadata={"help": text, "choices": choices})


def require(condition: object, settings: object, name: str, rule: str) -> None:
    if not condition:
        raise ValueError(f"--{name} must be {rule}, not {getattr(settings, name)!r}")


def parse_flags(
    argv: Sequence[str], usage: str, groups: Sequence[type[Any]], configs: Path | None = None
) -> list[Any]:
    """One instance of each dataclass in `groups`. absl's global flags are left alone.

    `--config=NAME` reads `NAME.flags` from `configs`, before any other flag.
    """
    values = flags.FlagValues()
    flags.DEFINE_bool("help", False, "Show this text.", values, short_name="h")
    if configs:
        names = sorted(path.stem for path in configs.glob("*.flags"))
        flags.DEFINE_enum("config", None, names, "A shipped flag file to start from.", values)
    for group in groups:
        for field in dataclasses.fields(group):
            _define(field, values)
    try:
        extra = values(["", *argv])[1:]
        if configs and values.config:
            values(["", f"--flagfile={configs / values.config}.flags", *argv])
    except flags.Error as error:
        raise ValueError(str(error)) from error
    if values.help:
        print(f"{usage}\n\n{values.module_help(__name__).split(':', 1)[1]}")
        raise SystemExit
    if extra:
        raise ValueError(f"{extra[0]!r} is not a flag; --help lists them")
    return [
        group(**{field.name: values[field.name].value for field in dataclasses.fields(group)})
        for group in groups
    ]


def _define(field: dataclasses.Field[Any], values: flags.FlagValues) -> None:
    name, default, text = field.name, field.default, field.metadata["help"]
    if choices := field.metadata["choices"]:
        flags.DEFINE_enum(name, default, choices, text, values)
    elif isinstance(default, bool):
        flags.DEFINE_bool(name, default, text, values)
    elif isinstance(default, int):
        flags.DEFINE_integer(name, default, text, flag_values=values)
    elif isinstance(default, float):
        flags.DEFINE_float(name, default, text, flag_values=values)
    else:
        flags.DEFINE_string(name, default, text, values)


def run_command(main: Callable[[Sequence[str]], None]) -> None:
    """Runs `main` on the process's arguments. Bad input ends it with one line, not a traceback."""
    try:
        main(sys.argv[1:])
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
