"""An answer is read for what it says, in any words."""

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
    (YEAR, "1962", "wrong"),
    (YEAR, "19260", "wrong"),
    (YEAR, "1962, though the minutes say 1926", "wrong"),
    (YEAR, "1926 or 1927", "hedged"),
    (YEAR, "1962 or 1926", "hedged"),
    (YEAR, "1926 (or 1962)", "hedged"),
    (YEAR, "1926/1962", "hedged"),
    (YEAR, "1925, 1926, 1927", "hedged"),
    (YEAR, "between 1920 and 1926", "hedged"),
    (YEAR, "1926-1930", "hedged"),
    (YEAR, "Maybe 1926", "hedged"),
    (YEAR, "1926 vs 1962", "hedged"),
    (YEAR, "Some say 1926, others say 1962.", "hedged"),
    (YEAR, "1926, but I am not sure.", "hedged"),
    (SUM, "It is 240, although 36 was close", "hedged"),
    (OVEN, "over 230 degrees", "denied"),
    (CITY, "anywhere but Dublin", "denied"),
    (YEAR, "1926?", "hedged"),
    (YEAR, "1926. Actually 1962.", "hedged"),
    (YEAR, "1926, maybe 1962", "hedged"),
    (YEAR, "Some time after 1926", "denied"),
    (YEAR, "I couldn't confirm 1926.", "denied"),
    (YEAR, "1926 is wrong", "denied"),
    (CITY, "not Dublin", "denied"),
    (CITY, "not London", "wrong"),
    (CITY, "He wasn’t born in Dublin.", "denied"),
    (CITY, "London, not Dublin", "wrong"),
    (CITY, "London rather than Dublin", "wrong"),
    (CITY, "Dublin or Cork", "hedged"),
    (CITY, "Dublin, Ireland, or else Cork", "hedged"),
    (CITY, "He was born in London and studied in Dublin.", "wrong"),
    (CITY, "I don't know if it was Dublin.", "hedged"),
    (CITY, "Dubliners", "wrong"),
    (OVEN, "230 °F", "wrong"),
    (OVEN, "175 °C", "wrong"),
    (SUM, "-36", "wrong"),
    (SUM, "3.6", "wrong"),
    (SUM, "0.36", "wrong"),
    (SUM, "36.5", "wrong"),
    (SUM, "36 is too high, so 34.", "wrong"),
    (CAUSE, "The adverts ended; payments were fine.", "wrong"),
    (CAUSE, "It had nothing to do with payments.", "denied"),
    (LABEL, "SUPPORTS, REFUTES or NOT ENOUGH INFO", "hedged"),
    ((["no"], ["yes"], ""), "Yes, no doubt.", "hedged"),
]


@pytest.mark.parametrize(("goal", "answer"), RIGHT)
def test_a_right_answer_in_other_words(goal, answer):
    assert read_answer(answer, *goal) == "right"


@pytest.mark.parametrize(("goal", "answer", "reading"), NOT_RIGHT)
def test_a_mention_is_not_an_answer(goal, answer, reading):
    assert read_answer(answer, *goal) == reading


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
def test_the_same_value_is_right_in_any_spelling_and_a_lookalike_is_not(right, same, different):
    assert read_answer(same, [right]) == "right"
    assert read_answer(different, [right]) != "right"


def test_a_unit_that_the_question_names_need_not_be_in_the_goal():
    assert read_answer("2.1 million", ["2.1"], [], "How many million live there?") == "right"


def test_a_long_wording_is_found_in_a_text_that_keeps_repeating_its_start():
    start = "a " * 900
    assert read_answer(f"{start * 50}. {start}b", [f"{start}b"]) == "right"
    assert read_answer(f"{start * 50}. {start}c", [f"{start}b"]) == "wrong"


@given(st.text(max_size=60), st.text(min_size=1, max_size=20))
def test_any_wording_is_its_own_right_answer_and_no_text_raises(answer, right):
    assert read_answer(right, [right], [answer]) == "right"
    assert read_answer(answer, [right], [answer]) in ("right", "wrong", "denied", "hedged")


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_only_the_same_number_is_right(given, right):
    assert (read_answer(f"It is {given:,}.", [str(right)]) == "right") == (given == right)
    assert read_answer(f"{right} or {right + 1}", [str(right)]) == "hedged"


@pytest.mark.parametrize(
    ("answer", "reading"),
    [
        *((each, "right") for each in ("1926", "May 1926", "May 8th, 1926", "the 8th of May 1926")),
        *((each, "wrong") for each in ("8 June 1926", "In Sept. 1926.", "May 9, 1926")),
        *((each, "right") for each in ("230", "230 degrees", "230 C, for 25 minutes")),
        *((each, "wrong") for each in ("230 minutes", "It is set to 230 watts.", "230g")),
    ],
)
def test_the_right_number_with_another_date_or_kind_of_unit_is_wrong(answer, reading):
    assert read_answer(answer, ["1926", "8 May 1926", "230", "230 C"]) == reading
