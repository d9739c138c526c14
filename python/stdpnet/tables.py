"""Small tables of results, for the terminal and the report."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    title: str
    rows: list[list[str]]
    header: tuple[str, ...] = ()

    def __str__(self) -> str:
        rows = [list(self.header), *self.rows] if self.header else self.rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
        return "\n  ".join([self.title, *lines])


def number(value: float | None, style: str = ".3g") -> str:
    return "n/a" if value is None or value != value else format(value, style)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(items: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
