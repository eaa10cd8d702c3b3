"""Panes behind tabs."""

from collections.abc import Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Tab, Tabs


class Deck(Vertical):
    """One card shows at a time. With the class `spread`, a wide terminal shows them all."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right_square_bracket", "turn(1)", "Tab"),
        Binding("left_square_bracket", "turn(-1)", "Previous tab", show=False),
        Binding("down,enter", "descend", show=False),
        *(Binding(str(n), f"jump({n - 1})", show=False, system=True) for n in range(1, 10)),
    ]

    class Turned(Message):
        """`entering` says that the card should have the focus."""

        def __init__(self, card: Widget, entering: bool) -> None:
            super().__init__()
            self.card, self.entering = card, entering

    def __init__(self, cards: Mapping[str, Widget], *, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.titles, self.cards, self.current = list(cards), list(cards.values()), 0
        self.tabs = Tabs(*(Tab(title, id=f"tab-{at}") for at, title in enumerate(cards)))
        for card in self.cards:
            card.add_class("card")
        self.cards[0].add_class("current")

    def compose(self) -> ComposeResult:
        yield self.tabs
        yield Horizontal(*self.cards, classes="cards")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "descend":
            return self.tabs.has_focus
        return action != "turn" or self.tabs.can_focus

    def action_turn(self, step: int) -> None:
        self.action_jump((self.current + step) % len(self.cards))

    def action_jump(self, index: int) -> None:
        if index < len(self.cards):
            self.show(index, entering=True)

    def show(self, index: int, *, entering: bool = False) -> None:
        self.current, self.tabs.active = index, f"tab-{index}"
        for at, card in enumerate(self.cards):
            card.set_class(at == index, "current")
        self.post_message(self.Turned(self.cards[index], entering))
        if entering:
            self.action_descend()

    def action_descend(self) -> None:
        """Focus the current card; the tabs if it has nothing to focus yet."""
        card = self.cards[self.current]
        reachable = set(self.screen.focus_chain)
        inside = (widget for widget in (card, *card.query("*")) if widget in reachable)
        self.screen.set_focus(next(inside, self.tabs))

    def on_tabs_tab_activated(self, event: Tabs.TabActivated) -> None:
        event.stop()
        if (index := int(self.tabs.active.removeprefix("tab-"))) != self.current:
            self.show(index, entering=not self.tabs.has_focus)

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, Tab):
            event.stop()
            # The tabs take the focus first.
            self.call_after_refresh(
                self.action_jump, int(str(event.widget.id).removeprefix("tab-"))
            )

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        for index, card in enumerate(self.cards):
            if index != self.current and card.has_focus_within:
                self.show(index)
