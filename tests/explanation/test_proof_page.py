import os
import re
import shutil
import subprocess
from pathlib import Path

import plain_exp4
import pytest

from exp4_exact import Exp4, Instance, lecture
from proofs_numeric import explain, explain_proof, path_claim, prove

sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

TOWER = Path(__file__).parents[1] / "reference" / "tower.json"
PROJECTOR, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 700}


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """It sees one text font, and no maths font."""
    fonts = tmp_path_factory.mktemp("fonts")
    shutil.copy(subprocess.check_output(["fc-match", "-f", "%{file}", "DejaVu Sans"], text=True), fonts)
    (fonts / "fonts.conf").write_text(f"<fontconfig><dir>{fonts}</dir><cachedir>{fonts}</cachedir></fontconfig>")
    environment = {**os.environ, "FONTCONFIG_FILE": str(fonts / "fonts.conf")}
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), env=environment)


@pytest.fixture(scope="module")
def lecture_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "proof.html"
    explain(actions=[1, 1, 0, 1]).save(path)
    return path


@pytest.fixture(scope="module")
def tower(tmp_path_factory):
    path, explanation = tmp_path_factory.mktemp("page") / "tower.html", explain(Instance.load(TOWER), actions=[0] * 14)
    explanation.save(path)
    return path, explanation


@pytest.fixture
def visit(browser):
    """Opens a file. Afterwards nothing may have been logged, thrown or requested."""
    context, complaints = browser.new_context(viewport=PROJECTOR), []

    def opened(path):
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: request.url == path.as_uri() or complaints.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.fonts.ready")
        return page

    yield opened
    context.close()
    assert complaints == []


def numbers(locator):
    text = locator.inner_text().replace("−", "-").translate(str.maketrans("(),≤=", "     "))
    return [float(plain_exp4.real(word)) for word in text.split() if word.lstrip("-")[0].isdigit()]


def about(*values, digits=4):
    return pytest.approx([float(value) for value in values], rel=5.1 * 10**-digits)


def text_of(locator):
    return " ".join(locator.text_content().split())


def test_the_game_comes_first_and_the_command_last(visit, lecture_file):
    page = visit(lecture_file)
    assert page.locator("#verdict").inner_text().startswith("holds")
    sections = page.locator("section").evaluate_all("all => all.map(each => each.id)")
    assert sections == [
        "game",
        "algorithm",
        "theorem",
        "instance",
        "lemmas",
        "chain",
        "paths",
        "worked",
        "law",
        "rate",
        "horizon",
        "breaks",
    ]
    assert page.locator("body").inner_text().strip().endswith("explain(…).save('proof.html')")
    values = [float(text) for text in page.locator(".waterfall .value").all_inner_texts()]
    assert values[:-1] == about(*plain_exp4.chain(lecture(), plain_exp4.tuned(lecture())), digits=10)
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")


def test_choosing_a_node_shows_its_numbers(visit, lecture_file):
    page, eta = visit(lecture_file), plain_exp4.tuned(lecture())
    page.get_by_role("button", name="actions 1", exact=True).click()
    panel = page.locator(".node:visible")
    *_, Q = list(plain_exp4.draws(lecture(), eta, 0, [0.5, 0.5]))[1]
    draws = list(plain_exp4.draws(lecture(), eta, 1, Q))
    assert numbers(panel.locator(".Q")) == about(*Q)
    assert numbers(panel.locator(".P")) == about(draws[0][1], draws[1][1])

    _, P, _, losses, _ = draws[1]
    V = plain_exp4.dot(Q, [loss**2 for loss in losses])
    assert numbers(panel.locator(".outcomes tr").last) == about(1, P, 0, 1, 1 - 1 / P, 1, 1 - losses[1], V)
    right = plain_exp4.mp.log(2) / eta + eta
    unbiased, second_moment, potential = [0, 1, 1, 1, 0.5, 0.5], [P * V, 2], [0, 1, right, 1, -1, right]
    assert numbers(panel.locator(".sides tbody")) == about(*unbiased, *second_moment, *potential)


def test_the_arrow_keys_walk_the_tree_with_no_tab_first(visit, lecture_file):
    page = visit(lecture_file)
    page.get_by_role("link", name="The tree of paths").click()
    walk = {"ArrowRight": "After action 0", "ArrowDown": "After action 1", "ArrowLeft": "At the start"}
    for key, heading in walk.items():
        page.keyboard.press(key)
        assert page.locator(".node:visible h3").inner_text() == heading


def test_moving_eta_shows_the_regret_and_the_bound_there(visit, lecture_file):
    page = visit(lecture_file)
    readout = page.locator(".readout:visible")
    assert "tuned" in readout.inner_text()
    seen = []
    page.get_by_role("link", name="The learning rate").click()
    for key in ("ArrowRight", "ArrowRight", "End", "Home"):
        (page.keyboard if key.startswith("Arrow") else page.locator("#eta")).press(key)
        seen.append(readout.locator(".eta").inner_text())
        regret, *_, bound = plain_exp4.chain(lecture(), plain_exp4.real(seen[-1]))
        assert numbers(readout.locator(".regret")) + numbers(readout.locator(".bound")) == about(
            regret, bound, digits=5
        )
        assert page.locator(".cursor:not([hidden])").get_attribute("data-rate") == page.locator("#eta").input_value()
    assert seen == ["0.5", "0.63", "4", "0.05"]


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


def test_a_large_tree_is_cut_says_so_and_fits_a_phone(visit, tower):
    path, explanation = tower
    page = visit(path)
    page.set_viewport_size(PHONE)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert "Of 16,384 action paths it shows 10" in page.locator("#cut").inner_text()
    tightest = explanation.report.claims["potential"].witness.path
    assert page.locator(".tightest").last.get_attribute("data-to") == "-".join(["h", *map(str, tightest)])
    page.get_by_role("button", name="actions " + ", ".join("0" * 9), exact=True).click()
    assert page.locator(".node:visible .Q").inner_text().startswith("(tiny, ")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_users_text_stays_text(visit, tmp_path):
    text = "</script><b id='theirs'>$x$ & {{ 1 }}"
    explanation = explain(algorithm=Exp4(name=text))
    explanation.save(tmp_path / "named.html", command=text)
    (tmp_path / "cell.html").write_text("<meta charset=utf-8>" + explanation._repr_html_(), encoding="utf-8")
    for name, count in (("named.html", 2), ("cell.html", 1)):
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


def test_every_word_and_symbol_is_defined_before_it_is_used(visit, lecture_file):
    page = visit(lecture_file)
    sections = {each.get_attribute("id"): text_of(each) for each in page.locator("section").all()}
    introduced = {
        "game": ["bandit", "n rounds", "k actions", "M experts", "0≤xi≤1", "sum of products", "The regret is"],
        "algorithm": ["learning rate η", "weight Qm", "estimated losses"],
        "theorem": ["lie between 0 and 1", "fixed in advance", "tuned rate"],
        "lemmas": ["A history is", "its slack is", "V=∑"],
    }
    assert [
        (name, phrase) for name, phrases in introduced.items() for phrase in phrases if phrase not in sections[name]
    ] == []
    first_uses = {
        "η": "algorithm",
        "⟨": "game",
        "Q": "algorithm",
        "slack": "lemmas",
        "history": "lemmas",
        "V": "lemmas",
    }
    assert {each: next(name for name, text in sections.items() if each in text) for each in first_uses} == first_uses
    assert page.locator("#the-theorem").bounding_box()["y"] < 3 * PROJECTOR["height"] + 200


def test_each_lemma_is_proved_for_every_instance_a_click_away(visit, lecture_file):
    page = visit(lecture_file)
    for name in ("well-defined", "unbiased", "second-moment", "potential", "regret-bound"):
        card = page.locator(f"#{name}")
        assert "for every instanceproved" in text_of(card)
        assert not card.locator(".numbered").last.is_visible()
        card.locator("summary").click()
        assert card.locator(".numbered").last.is_visible()


def test_the_law_and_the_empty_bound_and_a_horizon_on_which_it_bites(visit, lecture_file):
    page, eta = visit(lecture_file), plain_exp4.tuned(lecture())
    law = {}
    paths = [(0, 1, [0.5, 0.5])]
    for t in range(4):
        paths = [
            (earned + reward, chance * P, next_Q)
            for earned, chance, Q in paths
            for _, P, reward, _, next_Q in plain_exp4.draws(lecture(), eta, t, Q)
        ]
    for earned, chance, _ in paths:
        law[3 - int(earned)] = law.get(3 - int(earned), 0) + chance
    assert [numbers(row)[:2] for row in page.locator("#law tbody tr").all()] == [
        about(*each) for each in sorted(law.items())
    ]
    assert "On this instance the theorem says nothing" in text_of(page.locator("#instance"))
    assert page.locator("#horizon tbody tr").last.inner_text().split() == ["4,000", "3,000", "1,250", "105.3"]


def test_a_variant_shows_its_own_formula_and_its_counterexample_in_the_tree(visit, tmp_path):
    explanation = explain(algorithm=Exp4(variant="ix"))
    explanation.save(tmp_path / "ix.html")
    page = visit(tmp_path / "ix.html")
    assert "PA+γ not as in Exp4" in text_of(page.locator("#algorithm .card"))
    assert "It is false in round 4" in text_of(page.locator("#step-1"))
    page.get_by_role("button", name="the start").click()
    page.locator("#unbiased").get_by_role("link", name="See it in the tree.").click()
    path = explanation.report.claims["unbiased"].witness.path
    assert (
        page.locator(".tree button.bad[aria-pressed=true]").get_attribute("aria-label") == f"actions {str(path)[1:-1]}"
    )
    assert "unbiased fails here: 0.4594≠0" in text_of(page.locator(".node:visible"))
    assert 0 <= page.locator(".node:visible").bounding_box()["y"] < PROJECTOR["height"]


def test_a_true_statement_is_never_marked_false(visit, tmp_path):
    explain(algorithm=Exp4(variant="auer", gamma="0.1")).save(tmp_path / "auer.html")
    page = visit(tmp_path / "auer.html")
    assert page.locator("#unbiased h3 .badge").inner_text() == "holds"
    step = text_of(page.locator("#step-1 .why"))
    assert "this step fails" in step and "drawn from the vote" in step  # noqa: PT018
    assert "history" not in step


def test_a_gallery_card_shows_what_it_changes(visit, lecture_file):
    changes = [text_of(card.locator("dl").first) for card in visit(lecture_file).locator("#breaks .card").all()]
    assert all(re.fullmatch("before(.+)now(?!\\1$).+", change) for change in changes)
    assert "PA+γ" in changes[1].split("now")[1] and "γ" not in changes[1].split("now")[0]  # noqa: PT018


def test_formulas_are_right_with_no_maths_font(visit, lecture_file):
    page = visit(lecture_file)
    root = page.locator("#the-theorem msqrt:has(mfrac)")
    radical, fraction = root.bounding_box(), root.locator("mfrac").bounding_box()
    assert radical["height"] > fraction["height"]
    sign, limit = (
        each.bounding_box() for each in page.locator("#game .equation munder:has-text('∑')").first.locator("> *").all()
    )
    assert limit["y"] - (sign["y"] + sign["height"]) > 1
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    tools = page.context.new_cdp_session(page)
    tools.send("DOM.enable"), tools.send("CSS.enable")
    # One element for each distinct text, since asking about all of them is slow.
    page.evaluate("""[...new Map([...document.querySelectorAll("math :is(mi, mo, mn, mtext)")]
        .filter(each => each.checkVisibility()).map(each => [each.textContent.replace(/[0-9.]/g, ""), each])).values()]
        .forEach(each => each.classList.add("sample"))""")
    root = tools.send("DOM.getDocument")["root"]["nodeId"]
    samples = tools.send("DOM.querySelectorAll", {"nodeId": root, "selector": ".sample"})["nodeIds"]
    fonts = [font for each in samples for font in tools.send("CSS.getPlatformFontsForNode", {"nodeId": each})["fonts"]]
    assert len(fonts) > 40
    assert {font["familyName"] for font in fonts} == {"STIX Two Math"}


def test_a_hat_and_a_tilde_have_different_shapes(visit, lecture_file):
    accents = visit(lecture_file).locator(".node:visible .outcomes .accent")
    hat, tilde = (each.bounding_box() for each in accents.all())
    assert min(hat["width"], tilde["width"]) > 8
    assert hat["height"] >= tilde["height"] + 2


def test_every_card_of_a_deep_tree_is_whole_on_a_projector(visit, tower):
    page = visit(tower[0])
    faults = page.evaluate("""() => [...document.querySelectorAll(".tree button")].flatMap((button) => {
        button.click();
        const node = document.querySelector(".node:not([hidden])"), box = node.getBoundingClientRect();
        const clipped = [...node.querySelectorAll(".scrolls")].some((each) => each.scrollWidth > each.clientWidth);
        const any = (selector, test) => [...node.querySelectorAll(selector)].some(test);
        const small = any("td, th, dd, dt", (each) => parseFloat(getComputedStyle(each).fontSize) < 16);
        const garbled = any(".sides tbody tr", (row) => row.textContent.match(/[≤≥=]/g)?.length !== 1);
        return box.top < 0 || box.bottom > innerHeight || clipped || small || garbled ? [node.id] : [];
    })""")
    assert page.locator(".tree button").count() > 50
    assert faults == []


@pytest.mark.parametrize("eta", [None, "1e-6"])
def test_the_bound_and_the_regret_are_on_the_plot_at_every_stop(visit, lecture_file, tmp_path, eta):
    if eta:
        explain(Instance([[1, 1]], [[1, 0], [0, 1]], eta=eta)).save(lecture_file := tmp_path / "no-regret.html")
    page = visit(lecture_file)
    heights = page.locator(".cursor circle").evaluate_all("all => all.map(each => parseFloat(each.getAttribute('cy')))")
    assert len(heights) == 2 * page.locator(".cursor").count() > 20
    assert all(0 <= height <= 100 for height in heights)


def test_proofs_and_claims_fit_a_phone_and_keep_text_as_text(visit, tmp_path):
    name = "<b id='theirs'>$x$"
    claim = path_claim(lambda path: {name: path.sum(lambda r: r.X) <= path.n}, name=name)
    explain(lecture(), [claim]).save(tmp_path / "claims.html")
    explain_proof(prove(claim)).save(tmp_path / "proof.html")
    for file in ("claims.html", "proof.html"):
        page = visit(tmp_path / file)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        assert page.locator("#theirs").count() == 0
        assert page.locator("#claim-0 h2").inner_text() == name


@pytest.mark.parametrize("size", [PROJECTOR, PHONE])
def test_no_formula_is_cut_off_on_its_left(visit, lecture_file, size):
    page = visit(lecture_file)
    page.set_viewport_size(size)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    cut_off = """all => all.filter((each) => each.checkVisibility()
        && each.getBoundingClientRect().left < each.closest(".scrolls").getBoundingClientRect().left - 1).length"""
    assert page.locator(".scrolls math").count() > 200
    assert page.locator(".scrolls math").evaluate_all(cut_off) == 0
