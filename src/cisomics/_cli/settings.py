"""A run's options as a TOML file."""

import tomllib
from argparse import BooleanOptionalAction, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from cisomics import __version__
from cisomics._messages import check_choice, suggest

SETTINGS_FILE = "repeat.toml"


def read_settings(path: Path, options: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Check a file's settings as the command line's are checked. Paths count from the file's folder."""
    entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    # Tables such as [inputs] may group the settings; their names mean nothing.
    pairs = [pair for key, own in entries.items() for pair in (own.items() if isinstance(own, dict) else [(key, own)])]
    settings = {}
    for key, value in pairs:
        if (name := key.lower().replace("-", "_")) not in options or name in settings:
            msg = (
                f"{key!r} is set twice."
                if name in settings
                else f"there is no option {key!r}. {suggest(name, options)}"
            )
            raise ValueError(msg)
        option = options[name]
        if option.get("nargs") == "+":
            settings[name] = [_one(name, own, option, path) for own in (value if isinstance(value, list) else [value])]
        else:
            settings[name] = _one(name, value, option, path)
    return {name: value for name, value in settings.items() if value != []}


def _one(name: str, value: Any, option: Mapping[str, Any], path: Path) -> Any:
    is_flag = option.get("action") in ("store_true", BooleanOptionalAction)
    if is_flag != isinstance(value, bool) or isinstance(value, list | dict):
        msg = f"{name!r} takes {'true or false' if is_flag else 'text or a number'}, not {value!r}."
        raise ValueError(msg)
    if is_flag:
        return value
    try:
        value = option.get("type", str)(str(value))
    except ValueError:
        msg = f"{name!r} takes a {'whole ' if option['type'] is int else ''}number, not {value!r}."
        raise ValueError(msg) from None
    if "choices" in option:
        check_choice(name, value, option["choices"])
    return path.parent / value.expanduser() if isinstance(value, Path) else value


def settings_text(args: Namespace, names: list[str]) -> str:
    """Write the options that are set, defaults included, so that the run repeats from any folder."""

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(one) for one in value]
        return str(value.expanduser().absolute()) if isinstance(value, Path) else value

    settings = {name: plain(value) for name in names if (value := getattr(args, name)) not in (None, [])}
    heading = f"# Written by cisomics {__version__}. To repeat: cisomics {args.command} --config {SETTINGS_FILE}\n"
    return heading + tomli_w.dumps(settings)
