"""Composing YAML files with Hydra: the workspace's own `conf/` first, then the shipped one."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import hydra
import yaml
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ratinglab.errors import UserError
from ratinglab.settings import unknown
from ratinglab.workspace import SHIPPED, Workspace


class ShippedConfigs(SearchPathPlugin):
    """Puts the shipped files behind whichever folder Hydra was started on."""

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        search_path.append("ratinglab", f"file://{SHIPPED}")


class Composer:
    """Composes one primary config under many sets of overrides.

    Hydra takes about 50 ms to compose, so it is asked once for each choice of config groups, and
    plain values are laid over a copy of its answer.
    """

    def __init__(self, name: str, workspace: Workspace) -> None:
        setup_globals()
        Plugins.instance().register(ShippedConfigs)
        self._name = name
        self._folders = [workspace.conf, SHIPPED] if workspace.conf.is_dir() else [SHIPPED]
        self._composed: dict[tuple[str, ...], DictConfig] = {}
        self._options: dict[str, list[str]] = {}

    def options(self, group: str) -> list[str]:
        """The choices in a config group; none if `group` is a plain key."""
        if group not in self._options:
            files = (file for top in self._folders for file in (top / group).glob("*.yaml"))
            self._options[group] = sorted({file.stem for file in files})
        return self._options[group]

    def compose(self, overrides: Mapping[str, Any], groups: tuple[str, ...] = ()) -> dict[str, Any]:
        """The resolved config. Keys in `groups` choose files; the others set values."""
        for group in groups:
            if group in overrides and overrides[group] not in self.options(group):
                raise unknown(group, str(overrides[group]), self.options(group))
        choices = tuple(f"{group}='{overrides[group]}'" for group in groups if group in overrides)
        with _one_line_errors():
            if choices not in self._composed:
                with hydra.initialize_config_dir(str(self._folders[0]), version_base="1.3"):
                    self._composed[choices] = hydra.compose(self._name, list(choices))
            config = copy.deepcopy(self._composed[choices])
            for key, value in overrides.items():
                if key not in groups:
                    OmegaConf.update(config, key, value, force_add=True)
            return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        message = str(error).split("\n\n")[0]
        raise UserError(f"cannot compose the configuration: {' '.join(message.split())}") from None
