"""What an import gives."""

from __future__ import annotations

from collections.abc import Callable

from tensorcli.values.calls import nearest
from tensorcli.values.unknown import Unknown


class Module:
    name: str
    framework = False  # its functions are tensor operations

    def member(self, name: str) -> object:
        raise NotImplementedError

    def names(self) -> list[str]:
        raise NotImplementedError

    def assign(self, name: str, value: object) -> None:
        """Setting a library's option, such as `cudnn.benchmark`, changes no shape."""

    def missing(self, name: str, title: str) -> Unknown:
        return Missing(self, name, title)

    def __repr__(self) -> str:
        return f"<module {self.name}>"


class ModuleTable(Unknown):
    """`sys.modules`, of which only the program's own modules are known. `find` gives one of those, or None."""

    NAME = "sys.modules"

    def __init__(self, find: Callable[[str], object]) -> None:
        super().__init__(f"{self.NAME} is not followed")
        self.find = find

    def known_item(self, key: object) -> object:
        return self.find(key) if isinstance(key, str) else None


class Missing(Unknown):
    """A name that a library may well have, but tensorcli does not. Importing it is harmless; calling it is reported."""

    def __init__(self, module: Module, name: str, title: str) -> None:
        super().__init__(f"{title} is not supported")
        self.module = module
        self.name = name
        self.title = title

    def hints(self) -> list[str]:
        return nearest(self.name, self.module.names())
