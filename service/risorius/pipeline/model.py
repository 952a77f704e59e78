"""A bundle made ready to run."""

from risorius.features import HOG_IDS
from risorius.features.learned import COEFFICIENT, GAZE, LEAD
from risorius.options import OUTPUTS, Output
from risorius.pipeline.blendshapes import Rig
from risorius.pipeline.calmness import Calmness
from risorius.pipeline.regression import Predictor
from risorius.temporal import TemporalModel
from risorius_models.bundle import Bundle


class Model:
    """The regressors and networks, with the places of the learned outputs that are served."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.targets = tuple(bundle.regressors)
        self.predictor = Predictor(bundle)
        self.calmness = Calmness(bundle, self.predictor)
        self.rig = Rig(bundle)
        self.temporal = TemporalModel.of(bundle)
        selected = [regressor.features for regressor in bundle.regressors.values()]
        selected += [model.settings.get("features", ()) for model in bundle.temporal.values()]
        self.reads_hog = bool(bundle.encoder and not bundle.encoder.vision) or any(
            feature in HOG_IDS for features in selected for feature in map(int, features)
        )
        at = {name: i for i, name in enumerate(bundle.encoder.outputs if bundle.encoder else ())}
        self.flags_at = self.calmness.flags_at
        self.gaze_at = [at[name] for name in GAZE if name in at]
        self.sided = [name for name in self.targets if name + LEAD in at]
        self.sided_targets = [self.targets.index(name) for name in self.sided]
        self.leads_at = [at[name + LEAD] for name in self.sided]
        self.coefficients = [n.removeprefix(COEFFICIENT) for n in at if n.startswith(COEFFICIENT)]
        self.coefficients_at = [at[COEFFICIENT + name] for name in self.coefficients]

    @property
    def outputs(self) -> tuple[Output, ...]:
        learned = {"sides": self.sided, "gaze": self.gaze_at, "coefficients": self.coefficients}
        given = {"aus", "landmarks", "transform", "events"}
        given.update(name for name, places in learned.items() if places)
        given.update(["blendshapes"] if self.rig.is_wired else [])
        given.update(self.temporal.outputs if self.temporal else ())
        return tuple(output for output in OUTPUTS if output in given)
