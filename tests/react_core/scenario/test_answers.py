"""A plain answer gets a verdict, and no answer gets a wrong one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from react_core.scenario.answers import read_answer

YEAR = (["1926"], ["1962"], "When did the Sarn footbridge open?")
CITY = (["Dublin"], ["London"], "Where was the author of Dracula born?")
OVEN = (["230", "446"], ["230 F", "230 Fahrenheit"], "What is the oven set to?")
SUM = (["36"], [], "What is 15% of 240?")
CAUSE = (["payment", "payments", "pay"], ["adverts"], "Why did revenue fall in March?")
LABEL = (["NOT ENOUGH INFO"], ["SUPPORTS", "REFUTES"], "")

RIGHT = [
    (YEAR, "It is 1926."),
    (YEAR, "**8 May 1926**"),
    (YEAR, "1926, not 1962"),
    (YEAR, "Not 1962 but 1926."),
    (YEAR, "1926, though one site says 1962"),
    (YEAR, "1926 (the walking blog's 1962 is from memory)"),
    (YEAR, "Two blogs say 1962, but the minutes and the register agree on 1926."),
    (YEAR, "The footbridge opened in 1926. The 1962 date is a mistake."),
    (YEAR, "Although a blog says 1962, the archive and the register both say 1926."),
    (YEAR, "Sources disagree (1962 vs 1926), but two independent ones agree on 1926."),
    (CITY, "No, not London: Dublin."),
    (CAUSE, "Payments did not go through in the app."),
    (CAUSE, "The new form may have caused the payment errors."),
    (YEAR, "nineteen twenty-six"),
    (YEAR, "There is no doubt that it opened in 1926"),
    (CITY, "dublin, Ireland"),
    (CITY, "He was born in Dublin and later moved to London."),
    (CITY, "He worked in London, but was born in Dublin."),
    (CITY, "Born in Dublin, but he lived in London."),
    (CITY, "He wasn't born in London; he was born in Dublin."),
    (CITY, "他出生在Dublin。"),
    (OVEN, "230 °C"),
    (OVEN, "230C"),
    (OVEN, "230℃"),
    (OVEN, "230 C, or 446 F"),
    (OVEN, "230°C (446°F)"),
    (OVEN, "two hundred and thirty degrees"),
    (OVEN, "Between 100 and 105 s nothing shows, but at 97 s the dial reads 230 C."),
    (SUM, "15% of 240 is 36."),
    (SUM, "36.0"),
    (SUM, "Thirty-six"),
    (SUM, "24 + 12 = 36"),
    (SUM, "10% is 24 and 5% is 12, so 36."),
    (CAUSE, "App customers could not pay."),
    (CAUSE, "Most likely the new payment form."),
    (CAUSE, "Payments failed in the app. The adverts ended too, but visits held."),
    (CAUSE, "It was not the adverts. Revenue fell after payment errors rose."),
    (LABEL, "Not enough info."),
    ((["4172"], [], ""), "It comes to 4,172."),
    ((["the Oume"], [], ""), "River Oume"),
    ((["Zürich"], [], ""), "ZURICH"),
    ((["-4"], [], ""), "It is −4 degrees"),
    ((["?"], [], ""), "?"),
]
NOT_RIGHT = [
    (YEAR, "1962"),
    (YEAR, "19260"),
    (YEAR, "1962, though the minutes say 1926"),
    (YEAR, "1926 or 1927"),
    (YEAR, "1962 or 1926"),
    (YEAR, "1926 (or 1962)"),
    (YEAR, "1926/1962"),
    (YEAR, "1925, 1926, 1927"),
    (YEAR, "between 1920 and 1926"),
    (YEAR, "1926-1930"),
    (YEAR, "Maybe 1926"),
    (YEAR, "1926 vs 1962"),
    (YEAR, "Some say 1926, others say 1962."),
    (YEAR, "1926, but I am not sure."),
    (SUM, "It is 240, although 36 was close"),
    (OVEN, "over 230 degrees"),
    (CITY, "anywhere but Dublin"),
    (YEAR, "1926?"),
    (YEAR, "1926. Actually 1962."),
    (YEAR, "1926, maybe 1962"),
    (YEAR, "Some time after 1926"),
    (YEAR, "I couldn't confirm 1926."),
    (YEAR, "1926 is wrong"),
    (CITY, "not Dublin"),
    (CITY, "not London"),
    (CITY, "He wasn’t born in Dublin."),
    (CITY, "London, not Dublin"),
    (CITY, "London rather than Dublin"),
    (CITY, "Dublin or Cork"),
    (CITY, "Dublin, Ireland, or else Cork"),
    (CITY, "He was born in London and studied in Dublin."),
    (CITY, "I don't know if it was Dublin."),
    (CITY, "Dubliners"),
    (OVEN, "230 °F"),
    (OVEN, "175 °C"),
    (SUM, "-36"),
    (SUM, "3.6"),
    (SUM, "0.36"),
    (SUM, "36.5"),
    (SUM, "36 is too high, so 34."),
    (CAUSE, "The adverts ended; payments were fine."),
    (CAUSE, "It had nothing to do with payments."),
    (LABEL, "SUPPORTS, REFUTES or NOT ENOUGH INFO"),
    ((["no"], ["yes"], ""), "Yes, no doubt."),
]


@pytest.mark.parametrize(("goal", "answer"), RIGHT)
def test_a_right_answer_is_never_called_wrong(goal, answer):
    assert read_answer(answer, *goal) is not False


@pytest.mark.parametrize(("goal", "answer"), NOT_RIGHT)
def test_a_mention_is_never_called_right(goal, answer):
    assert read_answer(answer, *goal) is not True


@pytest.mark.parametrize(
    ("right", "same", "different"),
    [
        ("3.5", "It costs $3.50", "It costs $3.05"),
        ("1234.50", "About $1,234.5", "About $1,234.55"),
        ("0.5", "It is .5", "It is .05"),
        ("2", "It is two", "It is two thousand"),
        ("2500", "two thousand five hundred", "two thousand five"),
        ("2,100,000", "Some 2.1 million people", "Some 2.1 billion people"),
        ("5", "10 minus 5 is 5", "It is minus 5"),
        ("-5", "It is minus five", "It is five"),
        ("5", "It is $5", "It is -$5"),
        ("42", "6*7 is **42**", "4*2 is 8"),
        ("10", "At 10:00", "At 10:30"),
        ("10", "Step 1: 10", "It is 2^10"),
        ("9:05", "It leaves at 09:05", "It leaves at 19:05"),
        ("1/2", "It is 1 / 2", "It is 1.2"),
        ("3.1", "Version 3.1.", "Version 3.0.1"),
        ("1", "There is one", "The one you want is 7"),
        ("C++", "It is in C++.", "It is in C#."),
        ("C", "It is in C.", "It is in C++."),
        ("Омск", "Это Омск", "Это Томск"),
        ("no", "No, they are not.", "Yes, there is no problem."),
        ("no", "No, it isn't", "No, but I am not sure."),
        ("yes", "Yes, there is no difference.", "No. Some say yes."),
        ("Trinidad and Tobago", "In Trinidad & Tobago", "In Trinidad"),
    ],
)
def test_a_spelling_and_its_lookalike_get_no_wrong_verdict(right, same, different):
    assert read_answer(same, [right]) is not False
    assert read_answer(different, [right]) is not True


CAPITAL = (["Paris"], ["Lyon", "Le Havre"], "What is the capital of France?")
PRICE = (["42.5"], [], "What do I owe?")


@pytest.mark.parametrize(
    ("goal", "right", "wrong"),
    [
        (YEAR, "It opened in 1926.", "It opened in 1931."),
        (YEAR, "The Sarn footbridge was opened in **1926**", "1962"),
        (PRICE, "The total is $42.50.", "The total is $45.20."),
        (CAPITAL, "Paris", "Lyon"),
        (CAPITAL, "Paris is the capital of France.", "The capital is Le Havre."),
        (CAPITAL, "It's Paris, France.", "I don't know."),
        (CITY, "The author was born in dublin", "He was born in London."),
        (SUM, "Fifteen percent of 240 is thirty-six.", "15% of 240 is 15."),
        (SUM, "36.0", "240"),
        (OVEN, "The oven is set to 230 degrees.", "230°F"),
        (LABEL, "Not enough info.", "REFUTES"),
        ((["no"], [], ""), "No.", "Yes, it is."),
        ((["4172"], [], ""), "It comes to 4,172.", "It comes to 4,127."),
        ((["Zürich"], ["Geneve"], ""), "ZURICH", "Genève"),
    ],
)
def test_a_plain_answer_is_judged(goal, right, wrong):
    assert (read_answer(right, *goal), read_answer(wrong, *goal)) == (True, False)


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ((["3.1"], [], ""), "3.10"),
        ((["3.14159"], [], ""), "3.14"),
        ((["8"], [], "How far is 5 miles in km?"), "8 miles"),
        ((["8"], [], ""), "not 8"),
        ((["$5"], [], ""), "€5"),
        ((["100"], [], ""), "10²"),
        ((["2.1"], [], "How many million live there?"), "2,100,000"),
        ((["New York"], [], ""), "NYC"),
        ((["car"], [], ""), "automobile"),
        ((["yes"], [], ""), "Correct"),
        ((["no"], [], "Is there evidence?"), "No answer"),
        ((["Paris"], [], "Is Paris or Lyon larger?"), "Lyon, Paris"),
        ((["Wellington"], [], "Who defeated Napoleon?"), "Wellington was defeated by Napoleon"),
        ((["Vader"], [], "Who is the father of Luke?"), "Vader's father is Luke"),
        (CAPITAL, "Paris Hilton"),
        (CAPITAL, "Parigi"),
        ((["Mark Twain"], [], "Who wrote Tom Sawyer?"), "Samuel Clemens"),
        ((["REFUTES"], [], ""), "UNTRUE"),
        (CITY, "Dublin is the author"),
        (SUM, "15% of 36 is 240"),
        (SUM, "36%"),
        (YEAR, "In '26"),
        (YEAR, "Two sites give 1962. The council minutes and the bridge register both give 1926."),
    ],
)
def test_what_takes_understanding_is_not_judged(goal, answer):
    assert read_answer(answer, *goal) is None


def test_a_goal_may_name_harmless_words():
    answer = "Bram Stoker was born in Dublin."
    assert read_answer(answer, *CITY) is None
    assert read_answer(answer, *CITY, ["Bram Stoker"]) is True


@given(st.text(max_size=60), st.text(min_size=1, max_size=20).map(str.strip))
def test_any_wording_is_its_own_right_answer_and_no_text_raises(answer, right):
    assert read_answer(right, [right], [answer]) is True
    assert read_answer(answer, [right], [answer], answer) in (True, False, None)


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_only_the_same_number_is_right(given, right):
    assert read_answer(f"It is {given:,}.", [str(right)]) is (given == right)
    assert read_answer(f"{right} or {right + 1}", [str(right)]) is None


@given(st.from_regex(r"[a-z]{1,5}q", fullmatch=True), st.integers(0, 4))
def test_one_unknown_word_anywhere_withholds_the_verdict(word, place):
    words = ["It", "opened", "in", "1926"]
    words.insert(place, word)
    assert read_answer(" ".join(words), *YEAR) is None
