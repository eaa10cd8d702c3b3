"""A list of things to do."""

from collections.abc import Callable

from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option


class Choices(OptionList):
    """Lines that each do something."""

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(id=id)
        self.border_title = title
        self._deeds: list[Callable[[], object] | None] = []

    def add(self, line: Content, deed: Callable[[], object] | None = None) -> None:
        self._deeds.append(deed)
        self.add_option(Option(line, disabled=deed is None))
        if deed and self.highlighted is None:
            self.highlighted = self.option_count - 1

    def empty(self) -> None:
        self._deeds.clear()
        self.clear_options()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if deed := self._deeds[event.option_index]:
            deed()
