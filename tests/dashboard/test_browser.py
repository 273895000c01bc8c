"""The real server in real Chromium."""

import polars as pl
from playwright.sync_api import expect

from dedup import Store

TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
MARKUP = "<b id=live>bold</b> ] <img src=/live.png> ![x](/live.png) [link](/live) **stars** `tick` :red[red] $x$"


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def go(page, name):
    page.get_by_role("link", name=name).first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    settle(page)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label)
    box.scroll_into_view_if_needed()
    page.evaluate(TWO_FRAMES)  # or the scroll event would close the list
    box.click()
    page.get_by_role("option", name=option).click()


def open_first_row(page):
    """The table is a canvas, which misses a click that comes within one frame of the pointer."""
    page.get_by_test_id("data-grid-canvas").wait_for(state="attached")
    table = page.get_by_test_id("stDataFrame")
    table.hover(position={"x": 590, "y": 50})
    page.evaluate(TWO_FRAMES)
    table.click(position={"x": 600, "y": 50}, delay=150)


def figure(scope, label):
    return scope.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue")


def test_an_analyst_labels_tunes_applies_and_rolls_back(store, serve, page):
    def duplicates():
        return set(store.documents().filter(status="duplicate")["id"])

    page.goto(serve())
    expect(figure(page, "Documents").first).to_have_text("480")

    go(page, "Review")
    press(page, "Draw a sample")
    expect(page.get_by_text("pairs reviewed")).to_be_visible()
    at_first, total = duplicates(), store.labels.progress()[1]

    def reviewed(count):
        expect(page.get_by_text(f"{count} of {total} pairs reviewed")).to_be_visible()
        settle(page)
        assert store.labels.progress()[0] == count

    dropped = store.labels.queue(1)[0].id_b
    assert dropped in at_first
    press(page, "Different")
    reviewed(1)
    assert duplicates() == at_first - {dropped}
    press(page, "Undo")
    reviewed(0)
    assert duplicates() == at_first

    answers = {}
    for count, pair in enumerate(store.labels.queue(8), 1):
        expect(page.locator(".pane .heading")).to_have_text([pair.id_a, pair.id_b])
        answers[pair.id_b] = "duplicate" if pair.id_b in at_first else "different"
        page.keyboard.press("1" if pair.id_b in at_first else "2")
        reviewed(count)
    assert dict(store.labels.table()["id_b", "label"].rows()) == answers

    go(page, "Thresholds")
    expect(page.locator(".st-key-cell-fn button").first).to_contain_text("0")
    page.get_by_role("slider").press("End")
    page.wait_for_url("**coverage=1*")
    missed = store.labels.tune().pairs.filter(pl.col("coverage") < 1, label="duplicate")
    expect(page.locator(".st-key-cell-fn strong").first).to_have_text(str(len(missed)))
    press(page, "Missed")
    expect(page.locator(".pane .heading").filter(has_text=missed.sort("coverage")["id_b"][0])).to_be_visible()

    settle(page)
    choose(page, "Apply to", "All documents")
    settle(page)
    press(page, "Preview")
    effect = store.config.preview({"verify.min_coverage": 1}, since="all")
    assert effect.restored > 0
    expect(figure(page, "Documents that come back")).to_have_text(str(effect.restored))
    assert (store.config.current().version, duplicates()) == (1, at_first)

    page.get_by_label("Note").fill("Only whole copies")
    press(page, "Apply")
    expect(page.get_by_text("Version 2 is in force")).to_be_visible()
    applied = store.config.current()
    assert (applied.config.verify.min_coverage, applied.note) == (1, "Only whole copies")
    assert len(at_first - duplicates()) == effect.restored

    go(page, "Configuration and alerts")
    press(page, "Roll back to this")
    expect(figure(page.get_by_role("dialog"), "Newly dropped")).to_have_text(str(effect.restored))
    assert store.config.current().version == 2
    press(page, "Confirm rollback")
    expect(page.get_by_text("Rolled back to the settings of version 1")).to_be_visible()
    assert (store.config.current().restores, duplicates()) == (1, at_first)


def test_files_go_up_and_come_down_and_links_keep_the_language(store, serve, page, tmp_path):
    store.labels.sample(3)
    page.goto(f"{serve()}/review")
    with page.expect_download() as download:
        press(page, "Download CSV")
    sheet = pl.read_csv(download.value.path(), infer_schema=False).with_columns(label=pl.lit("unsure"))
    sheet.write_csv(tmp_path / "labels.csv")
    page.locator("input[type=file]").set_input_files(tmp_path / "labels.csv")
    expect(page.get_by_text("Labels loaded: 3")).to_be_visible()
    assert store.labels.table()["label"].to_list() == ["unsure"] * 3

    page.get_by_text("中文").click()
    go(page, "试一试")
    page.get_by_text("一个文件").click()
    expect(page.get_by_placeholder("按列名自动识别")).to_be_visible()
    (tmp_path / "评论.csv").write_text("id,text\n007,很好吃\n8,很好吃。\n9,不好吃\n", "utf-8")
    page.locator("input[type=file]").set_input_files(tmp_path / "评论.csv")
    with page.expect_download() as download:
        press(page, "下载去重结果")
    assert download.value.suggested_filename == "评论-kept.csv"
    assert pl.read_csv(download.value.path(), infer_schema=False)["id"].to_list() == ["007", "9"]

    go(page, "重复簇")
    open_first_row(page)
    keeper = store.reports.clusters().clusters["id"][0]
    page.wait_for_url(f"**id={keeper}*")
    page.reload()
    expect(page.locator(".pane .heading").first).to_contain_text(keeper)
    press(page, "全部簇")
    expect(page.get_by_placeholder("按 ID 或文本搜索")).to_be_visible()


def test_behind_a_password_and_read_only_text_stays_text(serve, page, tmp_path):
    store = Store(tmp_path / "store")
    texts = [MARKUP, MARKUP, f"{MARKUP} not"]
    store.ingest(pl.DataFrame({"id": [f"{MARKUP}{n}" for n in range(3)], "text": texts, MARKUP: MARKUP}))
    store.config.set({"semantic.column": MARKUP}, note=MARKUP, author=MARKUP)
    store.config.rollback()
    store.labels.set(f"{MARKUP}0", f"{MARKUP}1", "duplicate", author=MARKUP)
    store.labels.set(f"{MARKUP}0", f"{MARKUP}2", "different", author=MARKUP)
    address = serve("--read-only", DEDUP_PASSWORD="s3cret")

    def shows_as_text(path, part=MARKUP):
        if path:
            page.goto(f"{address}/{path}")
        expect(page.get_by_text(part).first).to_be_visible()
        settle(page)
        assert not page.locator("#live, [src*='live.png'], [href$='/live'], .katex, [data-testid=stException]").count()

    page.goto(f"{address}/clusters?id={MARKUP}1")
    page.get_by_label("Password").fill("s3cret")
    press(page, "Sign in")
    shows_as_text(None)
    expect(page.get_by_role("button", name="Not a duplicate")).to_be_disabled()
    shows_as_text(f"?split={MARKUP}", MARKUP[:20])
    for path in f"clusters?id={MARKUP}", "review", "thresholds?pairs=tp", "configuration":
        shows_as_text(path)
