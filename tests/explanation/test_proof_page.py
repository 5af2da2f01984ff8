import shutil
from pathlib import Path

import plain_exp4
import pytest

from exp4_exact import Exp4, Instance, lecture
from proofs_numeric import explain

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

TOWER = Path(__file__).parents[1] / "reference" / "tower.json"


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def lecture_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "proof.html"
    explain(actions=[1, 1, 0, 1]).save(path)
    return path


@pytest.fixture
def visit(browser):
    """Opens a file. Afterwards nothing may have been logged, thrown or requested."""
    context, complaints = browser.new_context(), []

    def opened(path):
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert complaints == []


def numbers(locator):
    text = locator.inner_text().replace("−", "-").translate(str.maketrans("(),≤=", "     "))
    return [float(plain_exp4.real(word)) for word in text.split() if word.lstrip("-")[0].isdigit()]


def about(*values, digits=4):
    return pytest.approx([float(value) for value in values], rel=5.1 * 10**-digits)


def test_the_verdict_comes_first_and_the_command_last(visit, lecture_file):
    page = visit(lecture_file)
    assert page.locator(".verdict").inner_text().startswith("Holds")
    sections = page.locator("section").evaluate_all("all => all.map(each => each.id)")
    assert sections == ["instance", "chain", "paths", "worked", "rate", "lemmas", "breaks"]
    assert page.locator("body").inner_text().strip().endswith("explain(…).save('proof.html')")
    values = [float(text) for text in page.locator(".waterfall .value").all_inner_texts()]
    assert values[:-1] == about(*plain_exp4.chain(lecture(), plain_exp4.tuned(lecture())), digits=10)
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")


def test_choosing_a_node_shows_its_numbers(visit, lecture_file):
    page, eta = visit(lecture_file), plain_exp4.tuned(lecture())
    page.get_by_role("button", name="actions 1", exact=True).click()
    panel = page.locator(".fork:visible")
    *_, Q = list(plain_exp4.draws(lecture(), eta, 0, [0.5, 0.5]))[1]
    draws = list(plain_exp4.draws(lecture(), eta, 1, Q))
    assert numbers(panel.locator(".Q")) == about(*Q)
    assert numbers(panel.locator(".P")) == about(draws[0][1], draws[1][1])

    _, P, _, losses, _ = draws[1]
    V = plain_exp4.dot(Q, [loss**2 for loss in losses])
    assert numbers(panel.locator(".outcomes tr").last) == about(1, P, 0, 1, 1 - 1 / P, 1, 1 - losses[1], V)
    right = plain_exp4.mp.log(2) / eta + eta
    unbiased, second_moment, potential = [0, 1, 1, 1, 0.5, 0.5], [P * V, 2], [0, 1, right, 1, -1, right]
    assert numbers(panel.locator(".sides")) == about(*unbiased, *second_moment, *potential)


def test_the_keyboard_walks_the_tree(visit, lecture_file):
    page = visit(lecture_file)
    page.get_by_role("button", name="the start").focus()
    walk = {"ArrowRight": "After action 0", "ArrowDown": "After action 1", "ArrowLeft": "At the start"}
    for key, heading in walk.items():
        page.keyboard.press(key)
        assert page.locator(".fork:visible h3").inner_text() == heading


def test_moving_eta_shows_the_regret_and_the_bound_there(visit, lecture_file):
    page = visit(lecture_file)
    readout = page.locator(".readout:visible")
    assert "tuned" in readout.inner_text()
    seen = []
    for key in ("ArrowRight", "ArrowRight", "End", "Home"):
        page.locator("#eta").press(key)
        seen.append(readout.locator(".eta").inner_text())
        regret, *_, bound = plain_exp4.chain(lecture(), plain_exp4.real(seen[-1]))
        assert numbers(readout.locator(".regret")) + numbers(readout.locator(".bound")) == about(
            regret, bound, digits=5
        )
        assert page.locator(".cursor:not([hidden])").get_attribute("data-rate") == page.locator("#eta").input_value()
    assert seen == ["0.5", "0.63", "5", "0.04"]


def test_themes_and_print(visit, lecture_file):
    page = visit(lecture_file)

    def is_dark():
        return page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 100")

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.locator("#theme").click()
    assert not is_dark()
    page.locator("#theme").click()
    page.emulate_media(media="print")
    assert not is_dark()
    assert not page.locator("#eta").is_visible()


def test_a_large_tree_is_cut_says_so_and_fits_a_phone(visit, tmp_path):
    explanation = explain(Instance.load(TOWER), actions=[0] * 14)
    explanation.save(tmp_path / "tower.html")
    page = visit(tmp_path / "tower.html")
    page.set_viewport_size({"width": 360, "height": 700})
    assert "Of 16,384 action paths it shows 10" in page.locator("#cut").inner_text()
    tightest = explanation.report.claims["potential"].witness.path
    assert page.locator(".tightest").last.get_attribute("data-to") == "-".join(["h", *map(str, tightest)])
    page.get_by_role("button", name="actions " + ", ".join("0" * 9), exact=True).click()
    assert page.locator(".fork:visible .Q").inner_text().startswith("(positive, < 1e-")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_users_text_stays_text(visit, tmp_path):
    text = "</script><b id='theirs'>$x$ & {{ 1 }}"
    explanation = explain(algorithm=Exp4(name=text))
    explanation.save(tmp_path / "named.html", command=text)
    (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + explanation._repr_html_(), encoding="utf-8")
    for name, count in (("named.html", 3), ("cell.html", 1)):
        page = visit(tmp_path / name)
        assert page.locator("#theirs").count() == 0
        assert page.locator("body").inner_text().count(text) == count


def test_a_regret_below_1_stays_on_one_line(visit, tmp_path):
    explain(Instance([[1, 0]] * 2, [[1, 0], [0, 1]])).save(tmp_path / "small.html")
    lines = """cell => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    }"""
    assert visit(tmp_path / "small.html").locator(".waterfall .value").first.evaluate(lines) == 1
