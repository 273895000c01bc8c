import numpy as np
import pytest

from dedup.review.baseline import ordinary


def high(counts, size=1000, documents=None):
    return ordinary([(count, size) for count in counts], documents or size, 0.2, 5).high


def test_a_large_steady_feed_is_held_to_the_relative_rise():
    assert high([100_000] * 7, 10**6) == pytest.approx(0.12)


def test_a_smaller_day_may_swing_further():
    assert high([100] * 7, documents=30) > high([100] * 7, documents=200) > high([100] * 7)


def test_a_feed_that_swings_may_swing():
    assert high([100] * 6) < 0.15 < high([60, 140, 80, 120, 70, 130])


def test_a_feed_without_duplicates_needs_several_for_a_spike():
    assert 0.005 <= high([0] * 7) < 0.01


def test_earlier_spikes_do_not_hide_the_next():
    assert high([100, 100, 500, 100, 400, 100, 100, 500, 500]) == high([100] * 5)


def test_a_rise_that_lasts_three_days_is_the_new_level():
    assert high([100] * 11 + [300] * 2) < 0.3
    assert all(high([100] * (14 - days) + [300] * days) > 0.3 for days in range(3, 15))


@pytest.mark.parametrize(
    ("size", "rate", "swing"), [(50, 0.1, 0), (500, 0.02, 0.3), (5000, 0.2, 0.15), (10**6, 0.1, 0.2)]
)
def test_chance_seldom_raises_an_alert_and_a_rate_four_times_as_high_does(size, rate, swing):
    random = np.random.default_rng(0)
    counts = random.binomial(size, rate * random.lognormal(0, swing, 1000)).tolist()
    limits = np.array([high(counts[day - 14 : day], size) for day in range(14, 1000)])
    assert np.mean(np.array(counts[14:]) / size >= limits) < 0.02
    assert np.mean(limits <= 4 * rate) > 0.95
