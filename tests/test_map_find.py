"""`map find`: which files, and which definitions in them, a description leads to."""

import pytest

from specproof.codemap.history import History
from specproof.engine.project import Project

PRICES = """
def format_price(amount):
    return f"{amount} EUR"


# Halves go to the even cent.
def round_price(amount):
    return round(amount, 2)


class TaxTable:
    def lookup(self, country):
        return self.rates[country]
"""
SHOP = {
    "shop/prices.py": PRICES,
    "shop/cart.py": "def total(items):\n    return round_price(sum(items))\n\n\ndef lookup(item):\n    return item\n",
    "shop/mail.py": "def send(message):\n    '''Résumé of the order. 注文確認メールを送信する. Отправка письма.'''\n",
    "tests/test_prices.py": "def test_round_price():\n    assert round_price(1.005) == round_price(1.0)\n",
    "examples/round_prices.py": "print(round_price(1), round_price(2))\n",
}


@pytest.fixture
def shop(folder):
    folder.write(SHOP)
    return folder


def hits(project, description):
    return project("map", "find", description).data["files"]


def files(project, description):
    return [hit["file"] for hit in hits(project, description)]


def test_source_comes_first_unless_tests_are_asked_for(shop):
    assert files(shop, "rounding of prices")[0] == "shop/prices.py"
    assert files(shop, "the tests for rounding of prices")[0] == "tests/test_prices.py"
    assert files(shop, "test_round_price")[0] == "tests/test_prices.py"


def test_the_definitions_that_bear_on_it_are_named(shop):
    assert hits(shop, "halves and even cents")[0]["symbols"] == ["round_price"]
    best = hits(shop, "KeyError in TaxTable.lookup")[0]
    assert (best["file"], best["symbols"][0]) == ("shop/prices.py", "TaxTable.lookup")


def test_words_that_meet_in_one_function_count_for_more(folder):
    two_functions = "def one():\n    {}, {}\n\n\ndef two():\n    {}, {}\n"
    apart, together = ("retry", "red", "timeout", "blue"), ("retry", "timeout", "red", "blue")
    folder.write({"aa.py": two_functions.format(*apart), "zz.py": two_functions.format(*together)})
    assert files(folder, "retry after a timeout") == ["zz.py", "aa.py"]


def test_a_traceback_leads_to_its_file(shop):
    traceback = (
        'Traceback (most recent call last):\n  File "C:\\app\\shop\\cart.py", line 2, in total\nTypeError: amount'
    )
    assert files(shop, traceback)[0] == "shop/cart.py"


def test_a_like_message_and_then_recent_work_decide_between_equals(folder):
    folder.git("init", "-q")
    for name, message in (("mm.py", "Stop the flicker on resize"), ("aa.py", "Tidy up"), ("zz.py", "Tidy again")):
        folder.write({name: "def draw_frame(): ...\n"})
        folder.commit_all(message)
    assert files(folder, "frames flicker on resize")[0] == "mm.py"
    assert files(folder, "frames") == ["zz.py", "aa.py", "mm.py"]


def test_edited_and_deleted_files_leave_nothing_behind(shop):
    before = hits(shop, "price of the order")
    shop.write({"shop/gift.py": "voucher = price = order = 1\n", "shop/prices.py": "voucher = 2\n"})
    assert sorted(files(shop, "voucher")) == ["shop/gift.py", "shop/prices.py"]
    shop.write({"shop/gift.py": None, "shop/prices.py": PRICES})
    assert files(shop, "voucher") == []
    assert hits(shop, "price of the order") == before


def test_any_text_is_a_description(shop):
    for description in ("resume", "RÉSUMÉ", "確認メール", "отправка", "NEAR(send* \"message) OR ^-:{x} '"):
        assert files(shop, description)[0] == "shop/mail.py", description
    assert files(shop, '"" * ()') == []
    assert files(shop, " ".join(f"w{number}" for number in range(12_000)) + " TaxTable") == ["shop/prices.py"]


def test_history_that_is_read_bit_by_bit_equals_history_that_is_read_at_once(plain, monkeypatch):
    monkeypatch.setenv("HOME", plain.env["HOME"])

    def commits(cache):
        return [
            (c.id, list(c.files)) for c in History(Project.open(plain.root).repository, plain.outside / cache).commits
        ]

    steps = ["mv notes.txt moved.txt", "commit -qm move", "commit --amend -qm again", "reset -q --hard HEAD~"]
    for number, step in enumerate(steps):
        plain.git(*step.split())
        assert commits("kept") == commits(f"fresh-{number}")
        assert ("moved.txt" in commits("kept")[-1][1]) == (number in (1, 2))
