"""The form of any command, with a preview of its data."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from textual import on
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.widget import Widget
from textual.widgets import Button, Collapsible, Input, Static

from kranz._core import Stop
from kranz.commands.catalog import Command
from kranz.commands.invocation import command_line, make_options
from kranz.commands.run_settings import RunSettings
from kranz.errors import InputError
from kranz.settings import REQUIRED, SeededSettings, Setting, declared
from kranz.tui.background import aside, errand, imported
from kranz.tui.base import View
from kranz.tui.dialogs import Problem
from kranz.tui.fields import Field
from kranz.tui.previews.model import Preview
from kranz.tui.text import plain
from kranz.tui.widgets.deck import Deck

_FILES_BESIDE_PREVIEW = 3
_TYPING_SECONDS = 0.3


class Setup(View):
    HELP = """
    **Set up a run.** Give the files under Data and check the preview; the Settings have good
    defaults. Tab moves between fields, Ctrl-T between Data and Settings, and Ctrl-R starts.
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+r", "start", "Start", tooltip="Start the run"),
        Binding("ctrl+t", "turn", "Data/Settings"),
        Binding("ctrl+b", "command", "Batch", tooltip="Show the --batch command for this form"),
        Binding("down", "app.focus_next", show=False),
        Binding("up", "app.focus_previous", show=False),
    ]
    AUTO_FOCUS = ""

    def __init__(
        self, command: Command, values: Mapping[str, Any], saving: RunSettings, note: str = ""
    ) -> None:
        super().__init__(f"{command.name}: {command.summary}")
        self.command, self._note = command, note
        self.fields = {
            entry.name: Field(entry, values.get(entry.name, entry.default))
            for entry in declared(command.options)
        }
        self._saving = [Field(e, getattr(saving, e.name)) for e in declared(RunSettings)]
        self.preview: Preview | None = None
        self._previewed: dict[str, Any] | None = None

    def body(self) -> Iterable[Widget]:
        fields = sorted(self.fields.values(), key=lambda field: not field.setting.positional)
        files = [f for f in fields if f.setting.kind is Path and not f.setting.advanced]
        files = files[:_FILES_BESIDE_PREVIEW] + [f for f in fields if f.setting.name == "pairs"]
        others = [field for field in (*fields, *self._saving) if field not in files]
        advanced = [field for field in others if field.setting.advanced]
        cards: dict[str, Widget] = {}
        if files:
            about = VerticalScroll(Static(id="summary"), id="about", can_focus=False)
            cards["Data"] = Vertical(*files, about, Vertical(id="preview"), id="data")
        cards["Settings"] = VerticalScroll(
            *(field for field in others if field not in advanced),
            Collapsible(*advanced, title="Advanced"),
            id="settings",
            can_focus=False,
        )
        self._deck = Deck(cards, classes="spread")
        self._deck.tabs.can_focus = False
        yield self._deck
        yield Horizontal(
            Button("Start", id="start", variant="primary", compact=True),
            Static(id="hint"),
            id="launch",
        )

    def on_mount(self) -> None:
        self._settle = self.set_timer(0.01, self._refresh_preview)
        lacking = [f for f in self.fields.values() if f.setting.default is REQUIRED]
        lacking = [field for field in lacking if not field.editor.value]
        self.set_focus(lacking[0].editor if lacking else self.query_one("#start"))

    def on_descendant_focus(self) -> None:
        """The fields beside the preview have no room for a line of help each."""
        beside = [
            field for field in self.query("#data Field").results(Field) if field.has_focus_within
        ]
        hint = beside[0].setting.help if beside else self._note
        self.query_one("#hint", Static).update(plain(hint))

    def action_turn(self) -> None:
        self._deck.action_turn(1)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.set_focus(self.query_one("#start"))

    def on_field_edited(self) -> None:
        self._settle.stop()
        self._settle = self.set_timer(_TYPING_SECONDS, self._refresh_preview)

    def _refresh_preview(self) -> None:
        values = {}
        for name, field in self.fields.items():
            if _is_about_data(field.setting):
                with suppress(InputError):
                    values[name] = field.value
        if values != self._previewed and self.query("#data"):
            self._previewed, self.preview = values, None
            self._show_preview(values)

    @errand
    async def _show_preview(self, values: Mapping[str, Any]) -> None:
        summary, holder = self.query_one("#summary", Static), self.query_one("#preview")
        summary.update(plain("Reading…", "$secondary"))
        inputs, stop = await imported("kranz.tui.previews.inputs"), Stop()
        try:
            preview: Preview = await aside(inputs.preview, self.command.name, values, stop)
        finally:
            stop.set()  # A preview that another replaces reads no further.
        lead = plain(preview.summary, "bold $error" if preview.faulty else "bold")
        summary.update(plain("\n").join([lead, *(plain(n, "$secondary") for n in preview.notes)]))
        holder.remove_children()
        if preview.sheet:
            await holder.mount(preview.sheet())
        for name, field in self.fields.items():
            if field.setting.kind is str and not field.setting.choices:
                by_kind = preview.choices.get(field.setting.metavar or "", ())
                field.offer(preview.choices.get(name, by_kind))
        self.preview = preview

    def _values(self, fields: Iterable[Field]) -> Iterator[tuple[str, Any]]:
        """Raises `InputError` with the wrong field in focus."""
        for field in fields:
            try:
                yield field.setting.name, field.value
            except InputError:
                self._reveal(field)
                raise

    def _reveal(self, field: Field) -> None:
        if field.setting.advanced:
            self.query_one(Collapsible).collapsed = False
        self._deck.show(next(at for at, c in enumerate(self._deck.cards) if c in field.ancestors))
        self.set_focus(field.editor)

    def _entered(self) -> tuple[SeededSettings, RunSettings]:
        options = make_options(self.command, **dict(self._values(self.fields.values())))
        return options, RunSettings(**dict(self._values(self._saving)))

    @on(Button.Pressed, "#start")
    def action_start(self) -> None:
        try:
            self.app.start(self.command, *self._entered())
        except InputError as error:
            self.app.push_screen(Problem(str(error), "Check the form"))

    def action_command(self) -> None:
        self.app.show_command(command_line(self.command, *self._entered()))


def _is_about_data(setting: Setting) -> bool:
    """Whether a setting may change the preview: it names files, or things in them."""
    return (setting.kind in (Path, str) and not setting.choices) or setting.name == "pairs"
