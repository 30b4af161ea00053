"""The search behind the timings' ratios."""

import math

import pytest

from speed.trainers import Attempt, time_to


def curve(updates):
    """An update takes half a second, and each doubling gains 10 points."""
    return Attempt(updates / 2, 10 * math.log2(updates))


@pytest.mark.parametrize("guess", [60, 127, 128, 300])
def test_the_time_to_a_chrf_does_not_depend_on_the_first_guess(guess):
    assert time_to(70, curve, guess) == pytest.approx((64, 70))


def test_a_trainer_that_never_reaches_the_chrf_says_what_it_reached():
    assert time_to(99, curve, 64) == curve(197)
