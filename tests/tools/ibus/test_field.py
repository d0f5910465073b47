import pytest
from hypothesis import given
from hypothesis import strategies as st

from penstream.tools.ibus.field import Edit, Field, Purpose


def message(segment, text):
    return {"run": "r", "pen": "p", "segment": segment, "text": text}


class Application:
    """Reports its text after each commit, as GTK does."""

    def __init__(self, *texts):
        self.field, self.text = Field(0, 0), ""
        for segment, text in enumerate(texts):
            self.apply(self.field.type(message(segment, text)))

    def apply(self, edit):
        while edit:
            self.text = self.text[: len(self.text) - edit.deleted] + edit.typed
            edit = edit.typed and self.field.report(self.text, len(self.text), len(self.text))

    def revise(self, segment, text):
        self.apply(self.field.revise(message(segment, text)))


@pytest.mark.parametrize(
    ("purpose", "before", "text", "expected"),
    [
        (0, "", "a", "a"),
        (0, "a", "b", " b"),
        (0, "a ", "b", "b"),
        (0, "a", "؟", "؟"),
        (0, "", "a\nb\r", "a b"),
        (Purpose.PHONE, "1", "2 3", "23"),
        (Purpose.PASSWORD, "a", "b", "b"),
    ],
)
def test_spacing(purpose, before, text, expected):
    assert Field(purpose, 0, before).type(message(0, text)) == Edit(0, expected)


def test_a_private_field_tells_the_daemon_nothing_of_its_text():
    assert "preceding" not in Field(Purpose.PASSWORD, 0, "secret").settings("ar")


def test_a_scribbled_first_word_takes_the_space_with_it():
    application = Application("one", "two")
    application.revise(0, "")
    assert application.text == "two"


@pytest.mark.parametrize("text", ["", "one twice", "other text"])
def test_text_that_changed_unreported_is_left_alone(text):
    application = Application("one", "two")
    application.text = text
    application.revise(1, "too")
    assert application.text == text


def test_nothing_is_touched_after_a_key_or_in_a_field_that_never_reports():
    application, silent = Application("one"), Field(0, 0)
    application.field.interrupt(ends_word=False)
    silent.type(message(0, "one"))
    assert application.field.revise(message(0, "on")) is silent.revise(message(0, "on")) is None


def test_a_word_may_come_before_the_report_that_a_revision_waits_for():
    application = Application("one")
    edits = application.field.revise(message(0, "once")), application.field.type(message(1, "more"))
    application.apply(Edit(0, "".join(edit.typed for edit in edits)))
    assert application.text == "once more"


WORDS = st.text("abc", max_size=3)


@given(st.lists(WORDS.filter(bool), min_size=4, max_size=4), st.lists(st.tuples(st.integers(0, 3), WORDS)))
def test_corrections_leave_what_the_revisions_say(texts, revisions):
    application = Application(*texts)
    for segment, text in revisions:
        application.revise(segment, text)
        texts[segment] = text
    assert application.text == " ".join(filter(None, texts))
