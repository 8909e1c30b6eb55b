import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

import dynseg_lab as dl

VALUES = np.sin(np.arange(240.0)[:, None] ** [1.2, 1.1])


@pytest.mark.parametrize("kind", ["HDS", "GPHSMM", "CoupledGPHSMM"])
def test_parameters_follow_scikit_learn(kind):
    model = getattr(dl, kind)(n_classes=3)
    for check in ("get_params_invariance", "set_params", "no_attributes_set_in_init", "estimator_cloneable"):
        getattr(estimator_checks, f"check_{check}")(kind, model)
    assert repr(clone(model).set_params(preset="paper")) == f"{kind}(n_classes=3, preset='paper')"
    assert pickle.loads(pickle.dumps(model)).get_params() == model.get_params()
    assert kind in model._repr_mimebundle_()["text/html"]
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    with pytest.raises(ValueError, match=r"'classes'.*n_classes"):
        model.set_params(n_classes=4, classes=4)
    assert model.n_classes == 3


@pytest.mark.parametrize("kind", ["HDS", "GPHSMM", "CoupledGPHSMM"])
def test_a_grid_search_over_a_pipeline(kind):
    coupled = kind == "CoupledGPHSMM"
    data = dl.datasets.simulate_flag_games(2) if coupled else VALUES
    pipeline = make_pipeline(FunctionTransformer() if coupled else StandardScaler(), getattr(dl, kind)())
    search = GridSearchCV(pipeline, {f"{kind.lower()}__n_classes": [2, 3]}, cv=2, error_score="raise").fit(
        data
    )
    check_is_fitted(search.best_estimator_[-1])
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    assert len(search.predict(data)) == (2 if coupled else 1)


def test_arguments_of_fit_can_be_routed():
    reports = []
    with sklearn.config_context(enable_metadata_routing=True):
        model = dl.HDS(2).set_fit_request(progress=True)
        clone(make_pipeline(StandardScaler(), model)).fit(VALUES, progress=reports.append)
    assert type(model) is dl.HDS and reports
