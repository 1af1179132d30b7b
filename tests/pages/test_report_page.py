from tests.report.helper import alert, drive, page_of
from tools.measure.report import invented_trip, write_events

MARKUP = '</title></span><img src=x onerror="document.title=1">&amp;' + "W" * 60


def show(page, folder, events):
    (folder / "trip.html").write_text(page_of(folder, events), encoding="utf-8")
    page.goto((folder / "trip.html").as_uri())


def test_a_trip_fits_and_needs_nothing_from_outside(page, screen, tmp_path):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    show(page, tmp_path, write_events(tmp_path / "e", invented_trip(2, 400)).read_bytes())
    screen("report")
    assert len(fetched) == 1
    assert page.inner_text(".source") == "Simulated drive"
    lines = [line.bounding_box() for line in page.locator(".chart .line").all()]
    assert len(lines) == 3
    assert all(line["width"] > 250 and line["height"] > 10 for line in lines)
    assert page.locator("#alerts tbody tr").count() == int(page.inner_text("#totals dd >> nth=2"))


def test_names_holding_html_stay_text(page, screen, tmp_path):
    fields = {"device": MARKUP, "evidence": {MARKUP: MARKUP, "cause": MARKUP}, "source": MARKUP}
    show(page, tmp_path, drive(9, alert(2, MARKUP, "start", muted=True, **fields)))
    screen("report-markup")
    assert page.inner_text("#device") == MARKUP
    assert page.title() == f"Trip report: {MARKUP}"
    assert page.locator("img").count() == 0
