import pytest

from penstream.tools.training.report import summarize
from penstream.tools.training.scoring import Trial, calibration_error, character_error, fold


def test_only_what_the_rules_name_is_folded():
    assert fold("  عَمّـان\nمی\u200cشود  ABC ") == "عمان میشود abc"
    assert len({fold(each) for each in ("أ", "ا", "ة", "ه", "ى", "ي", "ی")}) == 7


def test_character_error_is_all_edits_over_all_label_characters():
    assert character_error(["abcd", "ef"], ["abxd", "efgh"]) == 3 / 6


def test_calibration_error_compares_within_bins():
    sure = [Trial("a", "a", confidence=0.95)] * 3 + [Trial("a", "b", confidence=0.95)]
    unsure = [Trial("a", "a", confidence=0.25)] * 2 + [Trial("a", "b", confidence=0.25)] * 2
    assert calibration_error(sure + unsure) == pytest.approx((0.2 + 0.25) / 2)


def test_a_report_by_writer_by_letter_and_for_unseen_labels():
    report = summarize([Trial("ab", "ab", "one")] * 3 + [Trial("cd", "ce", "two")], {"ab"})
    assert (report["character_error"], report["right"]) == (1 / 8, 3 / 4)
    assert report["mean_over_writers"] == {"character_error": 0.25, "right": 0.5}
    assert report["unseen_labels"] == {"samples": 1, "character_error": 0.5, "right": 0}
    assert report["letters"] == {"d": {"written": 1, "read_as": {"e": 1}}}
