"""One binary model's answers, as each tool exports them."""

from tests.load.support import PRED, SCORES, TRUTH

YES_TRUTH, YES_PRED = ([("no", "yes")[int(label)] for label in labels] for labels in (TRUTH, PRED))
OTHER = [round(1 - score, 2) for score in SCORES]
CONFIDENCE = list(map(max, SCORES, OTHER))
MARGINS = [10 * score - 5 for score in SCORES]
FEATURE = [61, 35, 48, 52, 29, 70]


def _vectors(*lines):
    return [{"type": 1, "size": None, "indices": None, "values": list(row)} for row in zip(*lines, strict=True)]


def _weka(labels):
    return [{"yes": "1:yes", "no": "2:no"}[label] for label in labels]


LAYOUTS = {
    "by hand": {"actual": TRUTH, "predicted": PRED, "proba": SCORES},
    "PyCaret": {"age": FEATURE, "ill": TRUTH, "prediction_label": PRED, "prediction_score": CONFIDENCE},
    "PyCaret raw": {"ill": TRUTH, "prediction_label": PRED, "prediction_score_0": OTHER, "prediction_score_1": SCORES},
    "H2O": {"predict": PRED, "p0": OTHER, "p1": SCORES, "ill": TRUTH},
    "H2O by name": {"predict": YES_PRED, "yes": SCORES, "no": OTHER, "ill": YES_TRUTH},
    "Spark ML": {
        "label": list(map(float, TRUTH)),
        "rawPrediction": _vectors([-margin for margin in MARGINS], MARGINS),
        "probability": _vectors(OTHER, SCORES),
        "prediction": list(map(float, PRED)),
    },
    "tidymodels": {".pred_class": YES_PRED, ".pred_yes": SCORES, ".pred_no": OTHER, ".row": FEATURE, "ill": YES_TRUTH},
    "caret": {"pred": YES_PRED, "obs": YES_TRUTH, "yes": SCORES, "no": OTHER, "rowIndex": FEATURE},
    "mlr3": {"row_ids": FEATURE, "truth": YES_TRUTH, "response": YES_PRED, "prob.yes": SCORES, "prob.no": OTHER},
    "Weka": {"inst#": FEATURE, "actual": _weka(YES_TRUTH), "predicted": _weka(YES_PRED), "prediction": CONFIDENCE},
    "MLJAR": {"target": TRUTH, "prediction": SCORES},
    "OpenML": {"confidence.yes": SCORES, "confidence.no": OTHER, "prediction": YES_PRED, "correct": YES_TRUTH},
    "KNIME": {"Ill": YES_TRUTH, "P (Ill=yes)": SCORES, "P (Ill=no)": OTHER, "Prediction (Ill)": YES_PRED},
    "RapidMiner": {"ill": YES_TRUTH, "confidence(yes)": SCORES, "confidence(no)": OTHER, "prediction(ill)": YES_PRED},
    "Azure ML": {"ill": TRUTH, "Scored Labels": PRED, "Scored Probabilities": SCORES},
    "Azure ML by class": {
        "ill": YES_TRUTH,
        "Scored Probabilities_yes": SCORES,
        "Scored Probabilities_no": OTHER,
        "Scored Labels": YES_PRED,
    },
    "ML.NET": {"Label": TRUTH, "Score": MARGINS, "Probability": SCORES, "Assigned": PRED},
    "ML.NET predicted": {"Label": TRUTH, "PredictedLabel": PRED, "Score": MARGINS, "Probability": SCORES},
}
