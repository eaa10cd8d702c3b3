"""Using the app as a person would: keys in, the screen's text out."""

import asyncio
import time
from contextlib import asynccontextmanager

from kranz.tui.app import KranzApp

PATIENCE = 120


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def words(self):
        """The text with its lines joined, for sentences that wrap."""
        return " ".join(self.text.replace("│", " ").split())

    async def until(self, condition):
        started = time.monotonic()
        while not condition():
            waited = time.monotonic() - started
            assert waited < PATIENCE, self.text
            await asyncio.sleep(min(0.1 + waited / 3, 1))

    async def sees(self, *phrases):
        await self.until(lambda: all(map(self.words.__contains__, phrases)))

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def paste(self, text):
        """Replace the text of the focused line."""
        self.app.focused.value = str(text)
        await self.pilot.pause()

    async def click_on(self, phrase, times=1):
        await self.until(lambda: phrase in self.text)
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if phrase in line)
        await self.pilot.click(offset=(line.index(phrase), y), times=times)


@asynccontextmanager
async def using(first=None, size=(80, 24), saving=None):
    async with KranzApp(saving, first).run_test(size=size, notifications=True) as pilot:
        yield User(pilot)


def opening(run):
    return lambda app: app.open_run(run.path)
