"""Gives a command the reading options."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from htr_tf.options import OPTIONS, ReadingOptions

Command = Callable[..., None]


def with_reading_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """The command's parameter `options` becomes a flag for each field of ReadingOptions."""
    names = [name for name in OPTIONS if name not in without]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: value for name in names if (value := arguments.pop(name)) is not None}
            command(**arguments, options=ReadingOptions(**given))

        parameters = [
            each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for own in inspect.signature(command).parameters.values()
            for each in (map(_flag, names) if own.name == "options" else [own])
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _flag(name: str) -> inspect.Parameter:
    option = OPTIONS[name]
    kind: Any = list[str] if option.repeated_as else str
    if option.choices and not option.takes_path:
        kind = Literal[tuple(option.choices)]
    flag = typer.Option(
        "--" + (option.repeated_as or name).replace("_", "-"),
        help=option.help,
        metavar=option.metavar,
        show_default=option.unset or True,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=getattr(ReadingOptions, name) or None,
        annotation=Annotated[kind | None, flag],
    )
