"""scikit-learn and SciPy, which use the array API, run unchanged on Kiln's arrays and match NumPy."""

import numpy as np
import pytest
import scipy.stats


def assert_matches(xp, got, expected):
    assert isinstance(got, xp.Array)
    np.testing.assert_allclose(np.asarray(got), expected, rtol=1e-9, atol=1e-12)


def measurements():
    """Six measurements, on very different scales, of 240 specimens of three species."""
    random = np.random.default_rng(0)
    species = random.integers(3, size=240)
    return (random.normal(size=(240, 6)) + random.normal(size=(3, 6))[species]) * 10.0 ** np.arange(
        6
    ), species


def fit_and_score(x, y):
    from sklearn.metrics import confusion_matrix
    from sklearn.model_selection import train_test_split
    from sklearn.naive_bayes import GaussianNB
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    x_train, x_test, y_train, y_test = train_test_split(x, y, random_state=0)
    model = make_pipeline(StandardScaler(), GaussianNB()).fit(x_train, y_train)
    predicted = model.predict(x_test)
    fitted = [model[0].scale_, model[1].theta_, model[1].var_]
    return [*fitted, predicted, model.predict_proba(x_test), confusion_matrix(y_test, predicted)]


def test_a_scikit_learn_pipeline_fits_and_predicts(xp):
    sklearn = pytest.importorskip("sklearn", minversion="1.8")
    x, y = measurements()
    expected = fit_and_score(x, y)
    with sklearn.config_context(array_api_dispatch=True):
        results = fit_and_score(xp.asarray(x), xp.asarray(y))
    for got, wanted in zip(results, expected, strict=True):
        assert_matches(xp, got, wanted)


def compare_groups(x, species):
    """Describes two species, tests each measurement for a difference, and combines the evidence."""
    first, second = x[species == 0, :], x[species == 1, :]
    summary = scipy.stats.describe(first)
    normality = scipy.stats.normaltest(first)
    difference = scipy.stats.ttest_ind(first, second, equal_var=False)
    spread = scipy.stats.bartlett(first, second)
    correlation = scipy.stats.pearsonr(x[:, :3], x[:, 3:], axis=0)
    return [
        *(summary.mean, summary.variance, summary.skewness, summary.kurtosis, *summary.minmax),
        *(*normality, *difference, *difference.confidence_interval(), *spread, *correlation),
        *(*scipy.stats.combine_pvalues(difference.pvalue), scipy.stats.zscore(x)),
    ]


def test_a_scipy_analysis_compares_two_groups(xp):
    pytest.importorskip("scipy", minversion="1.16")
    x, species = measurements()
    results = compare_groups(xp.asarray(x), xp.asarray(species))
    for got, wanted in zip(results, compare_groups(x, species), strict=True):
        assert_matches(xp, got, wanted)
