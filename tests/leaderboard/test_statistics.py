import json
import math
from itertools import permutations

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from covocab.base.languages import distances, families
from covocab_leaderboard import stats
from covocab_leaderboard.experiments.comparisons import deltas
from covocab_leaderboard.experiments.studies import studies
from covocab_leaderboard.grouping import group
from covocab_leaderboard.stats.power import Noise
from support import ROOT, made_up

_NAMES = {"rho": "statistic", "r": "statistic", "delta": "statistic", "estimate": "statistic", "p": "pvalue"}


def agrees(result, expected):
    wanted = {_NAMES.get(key, key): value for key, value in expected.items() if key not in ("t", "p_exact")}
    wanted |= {"pvalue": expected["p_exact"]} if expected.get("p_exact") else {}
    assert {key: getattr(result, key) for key in wanted} == pytest.approx(wanted, rel=1e-7, abs=1e-10)


def compares(a, b, h, n, expected):
    agrees(stats.steiger(a, b, h, n), {"r": expected["steiger_z"], "p": expected["steiger_p"]})
    agrees(stats.williams(a, b, h, n), {"r": expected["williams_t"], "p": expected["williams_p"]})


@pytest.fixture(scope="module")
def from_r():
    return json.loads((ROOT / "tests/data/statistics-from-r.json").read_text())


@pytest.mark.parametrize("number", range(10))
def test_every_statistic_agrees_with_r(from_r, number):
    given, expected = (from_r["cases"][number][key] for key in ("input", "expected"))
    y, x1, x2, z1, z2 = (given["table"][name] for name in ("y", "x1", "x2", "z1", "z2"))
    controls = {"spearman_y_x1": [], "partial_y_x1_given_z1": [z1], "partial_y_x1_given_z1_z2": [z1, z2]}
    for name, held in controls.items():
        agrees(stats.partial_spearman(x1, y, held) if held else stats.spearman(x1, y), expected[name])
    correlations = (stats.spearman(*two).statistic for two in ((y, x1), (y, x2), (x1, x2)))
    compares(*correlations, len(y), expected["overlapping"])
    terms = [(1, given["joint"]), (-1, given["disjoint"])]
    agrees(stats.combine(terms), expected["welch"])
    agrees(stats.combine(terms, given["sentence_se"] ** 2), expected["combined"])
    assert stats.holm(given["p_values"]) == pytest.approx(expected["holm"], rel=1e-7)
    if expected["language_jackknife"]:
        pairs = stats.LanguagePairs(given["table"]["source"], given["table"]["target"])
        agrees(pairs.difference(x1, x2, y), expected["language_jackknife"]["difference_x1_minus_x2"])
        for name, held in controls.items():
            agrees(pairs.jackknife(x1, y, held), expected["language_jackknife"][name])
            if expected["language_permutation"]:
                agrees(pairs.correlation(x1, y, held), {"p": expected["language_permutation"][f"{name}_p"]})


def test_published_comparisons_of_correlations(from_r):
    for example in from_r["published"]:
        compares(*(example["input"][key] for key in ("r_jk", "r_jh", "r_kh", "n")), example["expected"])


@given(st.integers(0, 999), st.integers(9, 30))
def test_spearman_is_scipys(seed, n):
    x, y = np.random.default_rng(seed).integers(0, 6, (2, n))
    theirs = scipy.stats.spearmanr(x, y)
    agrees(stats.spearman(x, y), {"r": theirs.statistic, "p": theirs.pvalue})


def test_few_rows_get_the_exact_p():
    assert stats.spearman([1, 2, 3], [1, 2, 3]).pvalue == pytest.approx(1 / 3)


def test_a_constant_column_is_undefined_with_its_reason():
    result = stats.spearman([0, 0, 0, 0], [1, 2, 3, 4])
    assert math.isnan(result.statistic) and result.reason == "the predictor is constant"


def test_no_difference_gives_p_1_and_one_seed_gives_no_interval():
    assert stats.combine([(1, [2.0, 2.0]), (-1, [2.0, 2.0])]).pvalue == 1
    single = stats.combine([(1, [3.0]), (-1, [1.0, 2.0])], 0.1)
    assert (single.statistic, single.reason) == (1.5, "1 seed, no interval") and math.isnan(single.pvalue)


def test_ndcg_and_regret_average_over_ties():
    assert stats.ndcg([3, 2, 1], [30, 20, 10]) == 1
    assert stats.ndcg([1, 1], [30, 20]) == pytest.approx((1 + stats.ndcg([1, 2], [30, 20])) / 2)
    assert stats.regret([1, 5, 5], [30, 20, 10]) == 15


def test_the_default_tests_keep_their_error_rate_on_dependent_pairs_and_the_textbook_one_does_not():
    rng, (source, target) = np.random.default_rng(0), np.array(list(permutations(range(10), 2))).T

    def variable(symmetric):
        own, other, noise = rng.normal(size=10), rng.normal(size=10), rng.normal(size=(10, 10))
        noise = (noise + noise.T) / 2**0.5 if symmetric else noise
        return 0.35**0.5 * (own[source] + (own if symmetric else other)[target]) + 0.3**0.5 * noise[source, target]

    found = []
    for _ in range(200):
        x1, x2, y, pairs = variable(True), variable(True), variable(False), stats.LanguagePairs(source, target)
        tests = pairs.correlation(x1, y, resamples=199), pairs.difference(x1, x2, y), stats.spearman(x1, y)
        found.append([test.pvalue < 0.05 for test in tests] + [pairs.permutation_pvalue(x1, y, [x2], 199) < 0.05])
    permuted, difference, textbook, partial = np.mean(found, 0)
    assert max(permuted, difference, partial) <= 0.09 and textbook > 3 * 0.05


@pytest.mark.parametrize(("seed_sd", "run_sd", "effect_sd"), [(0.04, 0.015, 0.01), (0.01, 0.02, 0.04)])
def test_the_deltas_interval_covers_new_seeds_and_new_sentences(seed_sd, run_sd, effect_sd):
    rng, covered, seeds_alone = np.random.default_rng(0), [], []
    for _ in range(200):
        difficulty, effect = 5 + rng.normal(0, 0.3, 50), -0.1 + rng.normal(0, effect_sd * 50**0.5, 50)
        records = [
            made_up(regime, seed, difficulty + shift + rng.normal(0, seed_sd) + rng.normal(0, run_sd * 50**0.5, 50))
            for regime, shift in (("joint", effect), ("disjoint", 0))
            for seed in (1, 2, 3)
        ]
        (delta,) = deltas(studies(records)[0])
        for tally, result in ((covered, delta.estimate("bpc")), (seeds_alone, delta.estimate("bpc", validation=True))):
            tally.append(result.low < -0.1 < result.high)
    assert 0.92 <= np.mean(covered) < 1
    assert effect_sd < seed_sd or np.mean(seeds_alone) < 0.85


@pytest.mark.parametrize("sizes", [(4, 2, 2, 2, 2, 2, 2), (10, 2, 2, 2), (5, 4, 3, 1, 1, 1, 1)])
def test_leaving_out_families_keeps_the_error_rate_where_leaving_out_languages_does_not(sizes):
    rng, kin = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    source, target = np.array(list(permutations(range(len(kin)), 2))).T

    def effects():
        return 0.175**0.5 * (rng.normal(size=len(kin)) + rng.normal(size=len(sizes))[kin])

    found = []
    for _ in range(300):
        own, noise = effects(), rng.normal(0, 0.3**0.5, (2, len(kin), len(kin)))
        x = own[source] + own[target] + (noise[0] + noise[0].T)[source, target] / 2**0.5
        y = effects()[source] + effects()[target] + noise[1, source, target]
        by_family, by_language = (stats.LanguagePairs(source, target, one) for one in (dict(enumerate(kin)), None))
        strangers = kin[source] != kin[target]
        tests = by_family.correlation(x, y), by_family.mean(y, strangers, ~strangers)
        found.append([*(test.pvalue < 0.05 for test in tests), by_language.permutation_pvalue(x, y, [], 99) <= 0.05])
    family, means, relabelled = np.mean(found, 0)
    assert max(family, means) <= 0.07 < relabelled


@pytest.mark.parametrize("seeds", [2, 3, 4, 6])
@pytest.mark.parametrize(("run_sd", "sentence_sd"), [(0.4, 0.1), (0.1, 0.4)])
def test_pairing_by_seed_keeps_the_coverage_and_narrows_the_interval(seeds, run_sd, sentence_sd):
    rng, results = np.random.default_rng(seeds), {True: [], False: []}
    for _ in range(500):
        joint, disjoint = rng.normal(0, 0.6, seeds) + rng.normal(0, run_sd, (2, seeds))
        terms = [(1, joint + rng.normal(0, sentence_sd)), (-1, disjoint)]
        for paired, found in results.items():
            found.append(stats.combine(terms, sentence_sd**2, paired))
    widths = {paired: np.median([one.high - one.low for one in found]) for paired, found in results.items()}
    assert np.mean([one.low < 0 < one.high for one in results[True]]) >= 0.91
    assert widths[True] == widths[False] if seeds == 2 else widths[True] < 0.85 * widths[False]


def test_runs_are_paired_only_if_they_have_the_same_seeds_and_their_records_allow_it():
    def width(seeds=(1, 2, 3), **fields):
        records = [made_up("joint", seed, seed - 0.1, **fields) for seed in (1, 2, 3)]
        records += [made_up("disjoint", seed, level) for level, seed in enumerate(seeds, 1)]
        result = deltas(studies(records)[0])[0].estimate("bpc")
        return result.high - result.low

    assert width() < 0.05 and min(width(seeds=(1, 2, 4)), width(paired=False)) > 4


@pytest.mark.parametrize("effect", [0.9, 2])
def test_the_seeds_that_an_effect_needs_show_it_about_four_times_in_five(effect):
    rng, seeds = np.random.default_rng(0), Noise(0.6**2, 0.15**2).seeds_for(effect, tests=4)

    def shown(count):
        runs = effect + rng.normal(0, 0.15, (600, 1)) + rng.normal(0, 0.6, (600, count))
        return np.mean([stats.combine([(1, one)], 0.15**2).pvalue < 0.05 / 4 for one in runs])

    assert shown(seeds) >= 0.77 > shown(seeds - 2) and Noise(0.36, 1).seeds_for(effect) is None


def test_a_family_is_a_branch_of_indo_european_or_a_whole_other_family():
    found = families(["da", "nb", "de", "es", "ca", "fi", "hu", "et", "eu"])
    assert list(group(sorted(found), found.get).values()) == [
        ["ca", "es"],
        ["da", "de", "nb"],
        ["et", "fi", "hu"],
        ["eu"],
    ]
    assert families(["de", "norrish"]) is None
    assert distances("nb", "da")["genetic_distance"] < distances("nb", "de")["genetic_distance"] < 1
