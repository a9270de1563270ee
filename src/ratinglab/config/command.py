"""Settings of the commands that take plain `KEY=VALUE` arguments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, get_args

from ratinglab.config.composing import Composer
from ratinglab.config.overrides import parse_overrides
from ratinglab.settings import Settings
from ratinglab.workspace import Workspace

S = TypeVar("S", bound=Settings)


def command_settings(name: str, arguments: Sequence[str], kind: type[S], workspace: Workspace) -> S:
    """`conf/NAME.yaml` with `arguments` laid over it, validated as `kind`."""
    text = {
        field.alias or key
        for key, field in kind.model_fields.items()
        if {str, Path} & {field.annotation, *get_args(field.annotation)}
    }
    axes = parse_overrides(arguments, text=text, sweep=False)
    values = {key: value for key, (value,) in axes.items()}
    # Names and paths bypass OmegaConf, to which `${...}` in them would be an interpolation.
    literal = {key: values.pop(key) for key in text & values.keys()}
    return kind.parse(Composer(name, workspace).compose(values) | literal)
