"""report.html, read as a browser would read it."""

import base64
from html.parser import HTMLParser

from tui import invented


class Page(HTMLParser):
    def __init__(self, run):
        super().__init__()
        self.tags, self.addresses, self.texts = set(), [], []
        self.feed(run.file("report.html").read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_the_report_leads_with_findings_and_ends_with_methods(landscape_run):
    text = Page(landscape_run).text
    parts = ["comes first", "are invented", "Figure 1.", "Table 1.", "Nothing was fitted"]
    parts += ["A paper, 2013.", "kranz landscape traits.csv --chains 6 --batch"]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


def test_the_report_needs_no_other_file_and_points_to_what_it_cuts(landscape_run):
    page = Page(landscape_run)
    figure = base64.b64encode(landscape_run.file("figures/acquisition.png").read_bytes()).decode()
    outside = [address for address in page.addresses if not address.startswith("#")]
    assert outside == [f"data:image/png;base64,{figure}", "acquisition.csv", "influences.csv"]
    assert "The first 100 of 256 rows" in page.text


def test_hostile_names_stay_text(hostile_run):
    page = Page(hostile_run)
    assert not page.tags & {"b", "script"}
    for name in invented.HOSTILE[:6]:
        assert page.texts.count(name) > 10  # Cells, with no apostrophe left from the CSV.
