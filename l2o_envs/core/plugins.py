"""What installed packages add to our tables, through entry points.

Our own names come first, so nothing is searched until a name is not ours. A plug-in is imported
only when it is asked for, so a broken one troubles only those who use it.
"""

import re
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple
lazy from importlib.metadata import entry_points

from l2o_envs.core.errors import InputError, choose

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

#: Such a name cannot pass for a path, an address or ``module:attribute``.
_NAME = re.compile(r"\w[\w.-]*")


class Plugin(NamedTuple):
    """An entry point, and the distribution that declares it."""

    name: str
    package: str
    entry: EntryPoint


@dataclass(frozen=True)
class Plugins:
    """The entry points of one group.

    Attributes
    ----------
    noun
        What a message calls one of them.
    ours
        The names that they can never take.
    base, classes
        Each must be an instance of ``base``, or with ``classes`` a subclass. A ``base``
        given as ``module:attribute`` is imported only with a plug-in.
    """

    group: str
    noun: str
    ours: Collection[str]
    base: type | str = object
    classes: bool = False

    def __iter__(self) -> Iterator[Plugin]:
        """All that are installed, whether they work or not."""
        return iter(_installed(self.group, tuple(sys.path)))

    def __contains__(self, name: str) -> bool:
        return name not in self.ours and name in self.names()

    def __getitem__(self, name: str) -> Any:
        """Import the plug-in of a name that is ``in`` here, or say why it cannot be used."""
        return self.load(next(plugin for plugin in self if plugin.name == name))

    def names(self) -> list[str]:
        """The names that stand for plug-ins. None is imported."""
        names = dict.fromkeys(plugin.name for plugin in self)
        return [name for name in names if name not in self.ours and _NAME.fullmatch(name)]

    def working(self) -> Iterator[tuple[str, Any]]:
        """Import each in turn, with its name, and pass over those that cannot be used."""
        for name in self.names():
            with suppress(InputError):
                yield name, self[name]

    def choose[T](self, name: str, table: Mapping[str, T], noun: str = "") -> T:
        """Look a name up in our own table, or say which names there are, with the plug-ins'."""
        if name not in table:
            choose(noun or self.noun, name, dict.fromkeys([*table, *self.names()]))
        return table[name]

    def resolve(self, name: str, table: Mapping[str, str]) -> Any:
        """Import a plug-in, or what our own table has for the name as ``module:attribute``."""
        return self[name] if name in self else resolve_name(self.choose(name, table))

    def load(self, plugin: Plugin) -> Any:
        """Import a plug-in, or say why it cannot be used."""
        rivals = [other.package for other in self if other.name == plugin.name]
        if plugin.name in self.ours:
            raise self._unusable(plugin, "l2o-envs has that name, so the package must rename it")
        if len(rivals) > 1:
            raise self._unusable(plugin, f"{' and '.join(rivals)} share the name; uninstall one")
        if not _NAME.fullmatch(plugin.name):
            raise self._unusable(plugin, "a name has only letters, digits, '_', '.' and '-'")
        found = self._imported(plugin)
        kind = found if self.classes else type(found)
        base = resolve_name(self.base) if isinstance(self.base, str) else self.base
        if not (isinstance(kind, type) and issubclass(kind, base)):
            wanted = "subclass of " * self.classes + base.__name__
            raise self._unusable(plugin, f"{plugin.entry.value} is no {wanted}")
        return found

    def behind(self, thing: object) -> Plugin | None:
        """The plug-in that stands for a class or a function. No other package is imported."""
        root = str(getattr(thing, "__module__", "")).partition(".")[0]
        for plugin in sorted(self, key=lambda plugin: plugin.name not in self):  # usable ones first
            with suppress(InputError):
                if re.split("[.:]", plugin.entry.value)[0] == root and (
                    self._imported(plugin) is thing
                ):
                    return plugin
        return None

    def _imported(self, plugin: Plugin) -> Any:
        try:
            with redirect_stdout(sys.stderr):
                return plugin.entry.load()
        except (Exception, SystemExit) as error:
            cause = f"importing {plugin.entry.value} raised {type(error).__name__}: {error}"
            raise self._unusable(plugin, cause) from error

    def _unusable(self, plugin: Plugin, cause: str) -> InputError:
        return InputError(
            f"the {self.noun} {plugin.name!r} of the package {plugin.package} cannot be used: "
            f"{cause}"
        )


@cache
def _installed(group: str, search_path: tuple[str, ...]) -> list[Plugin]:
    """The search path is an argument so that a change of it is noticed."""
    entries = entry_points(group=group)
    found = (Plugin(entry.name, entry.dist.name if entry.dist else "", entry) for entry in entries)
    return sorted(found, key=lambda plugin: (plugin.name, plugin.package))
