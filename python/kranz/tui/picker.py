"""Choosing a file or folder, by arrows or by typing. It stays quick in a folder of 20,000 genes."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple

from rich.filesize import decimal
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.geometry import Size
from textual.widgets import Button, Input, Static

from kranz.tui.dialogs import Dialog
from kranz.tui.text import short_path
from kranz.tui.widgets.sheet import Cell, Sheet


class Entry(NamedTuple):
    name: str
    is_folder: bool


UP, HERE = Entry("..", True), Entry("Use this folder", False)


def typed_path(text: str) -> Path:
    """A path as typed, or as a terminal pastes a dragged file."""
    return Path(os.path.expanduser(text.strip().strip("'\"")))  # noqa: PTH111 (never raises)


class Listing(Sheet, can_focus=False):
    empty = "Nothing here has that name."
    gap = 1

    def __init__(self) -> None:
        super().__init__("")
        self.folder = Path()
        self.entries: list[Entry] = []

    @property
    def shows_cursor(self) -> bool:
        return True

    def show(self, folder: Path, entries: list[Entry]) -> None:
        self.folder, self.entries, self.row_count = folder, entries, len(entries)
        self.redraw()
        self.move_to(0, 0)

    def column_widths(self, room: Size) -> Sequence[int]:
        return [max(room.width - 11, 4), 10]

    def alignment(self, column: int) -> str:
        return "<>"[column]

    def heading(self, column: int) -> str:
        return ("Name", "Size")[column]

    def cell(self, row: int, column: int) -> Cell:
        entry = self.entries[row]
        if entry is HERE:
            return ("" if column else f"✓ {entry.name}"), self.ink.warn
        if entry.is_folder:
            return ("" if column else f"{entry.name}/"), self.ink.good
        if not column:
            return entry.name, self.ink.plain
        try:
            return decimal((self.folder / entry.name).stat().st_size), self.ink.faint
        except OSError:
            return "", self.ink.plain

    def describe(self) -> str:
        return ""


class Picker(Dialog[Path]):
    """What is typed after the last slash narrows the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
    ]

    def __init__(self, title: str, start: Path, *, folders: bool = True) -> None:
        super().__init__(title)
        self._folders = folders
        self._box = Input(_as_folder(start), str(Path.cwd()), compact=True, select_on_focus=False)
        self._listing = Listing()
        self._read: tuple[Path, list[Entry]] | None = None

    def compose(self) -> ComposeResult:
        with self.window(classes="tall"):
            yield self._box
            yield self._listing
            with Horizontal(classes="buttons"):
                yield Static("Type or paste a path, or use ↑ ↓ and Enter.", classes="faint")
                yield Button("Open", name="open", compact=True)
                yield Button("Cancel", compact=True)

    def on_mount(self) -> None:
        self._list()

    def on_input_changed(self) -> None:
        self._list()

    def _list(self) -> None:
        typed = self._box.value.strip("'\" ").replace(os.sep, "/")
        typed = re.sub(r"^.+/['\"]?(?=/|~/)", "", typed)  # A full path, pasted after the folder.
        head, slash, wanted = typed.rpartition("/")
        folder = typed_path(head + slash).absolute()
        if self._read is None or self._read[0] != folder:
            self._read = folder, _entries(folder)
        entries = [
            entry
            for entry in self._read[1]
            if wanted.lower() in entry.name.lower() and (wanted or not entry.name.startswith("."))
        ]
        if wanted:
            entries.sort(
                key=lambda entry: (entry.name != wanted, not entry.name.startswith(wanted))
            )
            entries = [UP] if wanted == ".." else entries
        elif os.path.isdir(folder):  # noqa: PTH112 (never raises)
            entries = [HERE] * self._folders + [UP, *entries]
        self._listing.show(folder, entries)

    def action_move(self, rows: int) -> None:
        self._listing.action_move(rows, 0)

    def on_input_submitted(self) -> None:
        self._listing.action_choose()

    def on_sheet_chosen(self) -> None:
        folder, entry = self._listing.folder, self._listing.entries[self._listing.row]
        if not entry.is_folder:
            self.dismiss(folder if entry is HERE else folder / entry.name)
            return
        self._box.value = _as_folder(folder / entry.name)
        self._box.cursor_position = len(self._box.value)
        self._list()

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.name:
            self._listing.action_choose()
        else:
            self.dismiss(None)


def _as_folder(path: Path) -> str:
    """Empty for the working folder, so that a full path can be pasted."""
    shown = short_path(path.resolve())
    return "" if shown == "." else shown.rstrip(os.sep) + os.sep


def _entries(folder: Path) -> list[Entry]:
    try:
        with os.scandir(folder) as found:
            entries = [Entry(item.name, item.is_dir()) for item in found]
    except (OSError, ValueError):
        return []
    return sorted(entries, key=lambda entry: (not entry.is_folder, entry.name.lower()))
