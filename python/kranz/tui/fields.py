"""One line of a form, made from one declared setting."""

import csv
import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import Button, Checkbox, Input, Select, Static

from kranz.errors import InputError
from kranz.settings import REQUIRED, Setting
from kranz.tui.dialogs import Choose
from kranz.tui.picker import Picker, typed_path
from kranz.tui.text import plain, short_path

MAX_SPELLED = 40
"""A longer list is shown as a count."""
_CAPITALS = {"sd": "SD", "ess": "ESS"}


class Tick(Checkbox):
    """Says yes or no, so that its state does not rest on colour."""

    def render(self) -> Content:
        return plain("[x] yes" if self.value else "[ ] no")


class Dropdown(Select[str], inherit_bindings=False):
    """Up and down move between fields, and do not open it."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter,space", "show_overlay", "Choose")]


class Field(Vertical):
    """A label, an editor, a button that offers files or names, and a line of help."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+o", "browse", "Choose", tooltip="Choose a file, or names from the data"),
    ]

    class Edited(Message):
        def __init__(self, field: "Field") -> None:
            super().__init__()
            self.field = field

    def __init__(self, setting: Setting, value: Any) -> None:
        super().__init__(id=f"field-{setting.name}")
        self.setting = setting
        words = [_CAPITALS.get(word, word) for word in setting.name.split("_")]
        self.label = " ".join(words)[0].upper() + " ".join(words)[1:]
        self.HELP = f"**{self.label}** (`{setting.flag}`). {setting.help}"  # type: ignore[misc]
        self.near = Path()
        """Where browsing starts while the field is empty."""
        self._names: Sequence[str] = ()
        self._held: tuple[str, Any] = ("", None)
        self._button = Button("Browse" if setting.kind is Path else "Choose", compact=True)
        self._button.display = setting.kind is Path
        self.editor = self._make_editor(None if value is REQUIRED else value)

    def _make_editor(self, value: Any) -> Input | Tick | Dropdown:
        setting = self.setting
        if setting.kind is bool:
            return Tick(value=bool(value), compact=True)
        if setting.choices and not setting.many:
            return Dropdown(
                [(choice, choice) for choice in setting.choices],
                value=value or Select.NULL,
                allow_blank=setting.optional or not value,
                prompt="default",
                compact=True,
            )
        self._names = setting.choices
        self._button.display = setting.kind is Path or bool(setting.choices)
        hint = "default" if setting.kind in (int, float) else ""
        if setting.kind is Path:
            hint = "required" if setting.default is REQUIRED else "optional"
        return Input(self._hold(value), hint, compact=True)

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Static(self.label, classes="label")
            yield self.editor
            yield self._button
        yield Static(plain(self.setting.help), classes="help")

    @property
    def value(self) -> Any:
        """What was entered, in the declared type. Raises `InputError`."""
        setting, entered = self.setting, self.editor.value
        if isinstance(entered, bool):
            return entered
        text = entered.strip() if isinstance(entered, str) else ""
        if not text and setting.default is REQUIRED:
            raise InputError(f"{self.label} is needed. {setting.help}")
        if not text:
            return () if setting.many else setting.default
        if text == self._held[0]:
            value = self._held[1]
        elif setting.many and not (setting.kind is Path and os.path.exists(typed_path(text))):  # noqa: PTH110
            parts = next(csv.reader([text], skipinitialspace=True))
            value = [self._parse(part.strip()) for part in parts if part.strip()]
        else:
            value = self._parse(text)
        try:
            return setting.check(value)
        except InputError as error:
            raise InputError(str(error).replace(setting.flag, self.label, 1)) from None

    @value.setter
    def value(self, value: Any) -> None:
        self.editor.value = self._hold(value) if isinstance(self.editor, Input) else value

    def _parse(self, text: str) -> Any:
        if self.setting.kind is Path:
            return typed_path(text)
        try:
            return self.setting.kind(text)
        except ValueError:
            return text  # The setting's own check words the refusal.

    def _hold(self, value: Any) -> str:
        """Show a value as text, which stands for that value until it is edited."""
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        shown = [short_path(item) if isinstance(item, Path) else str(item) for item in items]
        if len(shown) > MAX_SPELLED:
            shown = [f"({len(shown):,} chosen)"]
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow(shown)
        text = plain(line.getvalue() if self.setting.many else "".join(shown)).plain.strip()
        self._held = (text, value)
        return text

    def on_descendant_focus(self) -> None:
        self.call_after_refresh(self.scroll_visible, animate=False)

    def offer(self, names: Sequence[str]) -> None:
        """Let the user choose among these names."""
        self._names, self._button.display = names, bool(names)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "browse" or self._button.display

    @on(Button.Pressed)
    def action_browse(self) -> None:
        setting = self.setting
        try:
            current = self.value if setting.many else [self.value] if self.value else []
        except InputError:
            current = []
        if setting.kind is Path:
            start = current[0].parent if current else self.near
            folders = setting.many or "RUN" in (setting.flag, setting.metavar)
            picker = Picker(self.label, start, folders=folders or setting.name == "out")
            self.app.push_screen(picker, self._take)
        else:
            chooser = Choose(self.label, self._names, current, single=not setting.many)
            self.app.push_screen(chooser, self._take)

    def _take(self, chosen: Path | list[str] | None) -> None:
        if isinstance(chosen, list) and not self.setting.many:
            self.value = chosen[0] if chosen else None
        elif chosen is not None:
            self.value = chosen

    @on(Input.Changed)
    @on(Checkbox.Changed)
    @on(Select.Changed)
    def _check(self) -> None:
        note, wrong = self.setting.help, False
        try:
            _ = self.value
        except InputError as error:
            if self.editor.value:
                note, wrong = str(error), True
        self.set_class(wrong, "wrong")
        self.query_one(".help", Static).update(plain(note))
        self.post_message(self.Edited(self))
