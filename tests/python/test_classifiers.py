"""TextClassifier and ImageClassifier in scikit-learn's hands, and eval against its metrics."""

import csv
import os
import pickle
import tempfile
import unittest
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import paceline
from paceline import ImageClassifier, TextClassifier

os.environ["HF_HUB_OFFLINE"] = "1"
BERT = Path(__file__).resolve().parents[1] / "models/bert"
with (BERT / "task/rows.csv").open() as file:
    TEXTS, VERDICTS = map(list, zip(*list(csv.reader(file))[1:], strict=True))
# The library orders these by value and names them as text, and NumPy's order is another for text.
NUMBERS = np.array([{"-1": 2, "=good": 10, "so, so": 33}[verdict] for verdict in VERDICTS])


def text_classifier(**parameters):
    parameters = {"steps": 2, "as_written": True} | parameters  # one class is -1
    return TextClassifier(model=BERT / "format-1", threads=1, **parameters)


def stripes(count, seed):
    """Noisy grey images, with a bright row or column."""
    images = np.random.default_rng(seed).integers(0, 60, (count, 8, 8), np.uint8)
    images[::2, 3, :] = images[1::2, :, 3] = 255
    return images, np.array(["row", "column"] * (count // 2))


class Case(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def assert_metrics(self, found, truth, predicted):
        labels = [each["label"] for each in found["classes"]]
        self.assertCountEqual(labels, {*truth, *predicted})
        wanted = metrics.precision_recall_fscore_support(
            truth, predicted, labels=labels, zero_division=0
        )
        for key, values in zip(("precision", "recall", "f1", "support"), wanted, strict=True):
            np.testing.assert_allclose([each[key] for each in found["classes"]], values)
        matrix = metrics.confusion_matrix(truth, predicted, labels=labels)
        self.assertEqual(found["confusion"], matrix.tolist())
        self.assertAlmostEqual(found["accuracy"], metrics.accuracy_score(truth, predicted))
        self.assertAlmostEqual(
            found["macro_f1"], metrics.f1_score(truth, predicted, average="macro")
        )
        wilson = binomtest(int(matrix.trace()), len(truth)).proportion_ci(method="wilson")
        np.testing.assert_allclose(found["accuracy_interval"], wilson)
        constant = [found["majority"]["label"]] * len(truth)
        self.assertAlmostEqual(
            found["majority"]["macro_f1"], metrics.f1_score(truth, constant, average="macro")
        )


class Texts(Case):
    def test_validation_comes_every_eval_steps(self):
        record = text_classifier(steps=3, eval_steps=2).fit(TEXTS, VERDICTS).record_
        self.assertEqual([each["step"] for each in record["history"]], [2, 3])

    def test_a_model_that_does_not_beat_its_baseline_warns(self):
        only_majority = (["plot plot plot plot plot plot bad"], ["=good"])
        with self.assertWarnsRegex(paceline.BaselineWarning, "majority class") as caught:
            text_classifier().fit(TEXTS, VERDICTS, test=only_majority)
        self.assertEqual(caught.filename, __file__)

    def test_metrics_are_those_of_scikit_learn(self):
        model = TextClassifier.load(BERT / "format-1", threads=1)
        truth, random = np.array(VERDICTS), np.random.default_rng(0)
        truth[:70] = random.choice(["-1", "=good", "new"], 70)
        predicted = model.predict(TEXTS)
        found = model.evaluate(TEXTS, truth)
        self.assert_metrics(found, truth, predicted)
        self.assertEqual([each["label"] for each in found["classes"] if not each["known"]], ["new"])
        self.assertAlmostEqual(model.score(TEXTS, truth), found["accuracy"])

    def test_other_names_for_the_classes_need_a_map(self):
        model = TextClassifier.load(BERT / "format-1", threads=1)
        for call in model.evaluate, model.score:
            self.assertRaises(paceline.InputError, call, TEXTS, NUMBERS)
        found = model.evaluate(TEXTS, NUMBERS, map={2: "-1", 10: "=good", 33: "so, so"})
        self.assertEqual(found["confusion"], model.evaluate(TEXTS, VERDICTS)["confusion"])

    def test_labels_keep_their_type_and_order(self):
        for y in NUMBERS, NUMBERS.astype(str), NUMBERS / 4, NUMBERS == 10:
            with self.subTest(y.dtype):
                model = text_classifier(steps=60, lr=0.01, batch=16).fit(TEXTS, y)
                np.testing.assert_array_equal(model.classes_, np.unique(y))
                shares, predicted = model.predict_proba(TEXTS), model.predict(TEXTS)
                self.assertEqual(predicted.dtype, y.dtype)
                self.assertGreater(np.mean(predicted == y), 0.9)
                np.testing.assert_allclose(shares.sum(axis=1), 1)
                self.assertAlmostEqual(
                    model.evaluate(TEXTS, y)["accuracy"], np.mean(predicted == y)
                )

    def test_cross_validation_clones_and_pickles(self):
        model = text_classifier(text="review")
        self.assertTrue(is_classifier(model))
        self.assertFalse(hasattr(model, "classes_"))
        frame = pd.DataFrame({"review": TEXTS, "note": TEXTS[::-1]})
        scores = [
            cross_val_score(model, X, NUMBERS, cv=2, scoring="neg_log_loss", error_score="raise")
            for X in (TEXTS, frame)
        ]
        np.testing.assert_array_equal(*scores)
        self.assertGreater(scores[0].min(), -0.5)
        copy = pickle.loads(pickle.dumps(model.fit(frame, NUMBERS.astype(str))))
        np.testing.assert_array_equal(copy.predict_proba(TEXTS), model.predict_proba(frame))
        self.assertEqual(copy.classes_.tolist(), ["10", "2", "33"])
        self.assertEqual(clone(copy).get_params(), model.get_params())

    def test_a_later_max_length_does_not_change_a_pickled_copy(self):
        loaded = TextClassifier.load(BERT / "format-1", max_length=4, threads=1)
        for model in text_classifier().fit(TEXTS, VERDICTS), loaded:
            before = model.predict_proba(TEXTS)
            copy = pickle.loads(pickle.dumps(model.set_params(max_length=3)))
            np.testing.assert_array_equal(copy.predict_proba(TEXTS), before)
            self.assertEqual(copy.max_length, 3)

    def test_a_test_is_scored_and_the_run_is_saved(self):
        fresh = [f"{text} was was was was was" for text in TEXTS[:30]]
        model = text_classifier().fit(TEXTS, VERDICTS, test=(fresh, VERDICTS[1:31]))
        model.save(self.folder)
        self.assertRaises(FileExistsError, model.save, self.folder)
        found = TextClassifier.load(self.folder).evaluate(fresh, VERDICTS[1:31])
        for key, value in model.record_["quality"]["test"].items():
            self.assertAlmostEqual(found[key], value)

    def test_pairs_empty_texts_and_missing_labels(self):
        pairs, y = list(zip(TEXTS, TEXTS[::-1], strict=True)), [np.nan, *VERDICTS[1:]]
        with self.assertRaisesRegex(paceline.InputError, "skip-blank"):
            text_classifier().fit(pairs, y)
        model = text_classifier(skip_blank=True).fit(pairs, y)
        self.assertEqual(model.classes_.tolist(), ["-1", "=good", "so, so"])
        self.assertEqual(model.record_["data"]["text_columns"], 2)
        self.assertEqual(len(model.predict([("", ""), ("good", "film")])), 2)
        self.assertRaisesRegex(ValueError, "trained on pairs", model.predict, TEXTS)
        self.assertRaisesRegex(paceline.InputError, "in a list", model.predict, "a good film")
        unnamed = pd.DataFrame(pairs)
        found = text_classifier(skip_blank=True).fit(unnamed, y).predict_proba(unnamed)
        np.testing.assert_array_equal(found, model.predict_proba(pairs))

    def test_a_pipeline_and_a_frame_that_holds_its_y(self):
        frame = pd.DataFrame({"review": TEXTS, "y": [f"e\u0301 {each}" for each in NUMBERS]})
        columns = make_column_transformer(("passthrough", ["review"]))
        pipeline = make_pipeline(columns, text_classifier()).fit(frame, frame.y)
        model = text_classifier().fit(frame, frame.y)
        np.testing.assert_array_equal(pipeline.predict_proba(frame), model.predict_proba(frame))
        np.testing.assert_array_equal(pipeline.classes_, np.unique(frame.y))
        self.assertRaisesRegex(paceline.Error, "not trained", clone(model).predict, TEXTS)


class Images(Case):
    @classmethod
    def setUpClass(cls):
        cls.images, cls.labels = stripes(12, 1)
        cls.model = ImageClassifier(model="resnet20", epochs=12, batch=8, lr=0.02, threads=1)
        cls.model.fit(*stripes(24, 0), test=(cls.images, cls.labels))

    def save(self, labels):
        files = [self.folder / label / f"{place}.png" for place, label in enumerate(labels)]
        for image, path in zip(self.images, files, strict=True):
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(image).save(path)
        return files

    def test_arrays_files_and_pil_images_are_alike(self):
        self.assertEqual(self.model.score(self.images, self.labels), 1)
        self.assertEqual(self.model.record_["quality"]["test"]["accuracy"], 1)
        wanted, copy = self.model.predict_proba(self.images), pickle.loads(pickle.dumps(self.model))
        for images in self.save(self.labels), [Image.fromarray(each) for each in self.images]:
            np.testing.assert_array_equal(copy.predict_proba(images), wanted)
        self.assertRaisesRegex(ValueError, "uint8", copy.predict, self.images / 255)
        self.assertRaisesRegex(ValueError, "one image", copy.predict, np.zeros((8, 8, 3), np.uint8))

    def test_labels_are_taken_as_they_are_given(self):
        model = ImageClassifier(
            model="resnet20", steps=1, threads=1, skip_blank=True, flip=np.True_
        )
        for labels in ["01", "02"], ["EU", "NA"]:
            self.assertEqual(model.fit(self.images, labels * 6).classes_.tolist(), labels)
        self.assertTrue(model.record_["settings"]["flip"])
        found = model.evaluate(self.images, [None, None, *labels * 5])
        self.assertEqual((found["samples"], found["unlabelled"]), (10, 2))

    def test_metrics_of_folders_and_tables(self):
        truth = ["row", "row", "dot", *self.labels[3:]]
        files = self.save(["Column" if label == "column" else label for label in truth])
        (damaged := self.folder / "row/cut.png").write_bytes(files[0].read_bytes()[:50])
        predicted = self.model.predict(files)
        found = self.model.evaluate(self.folder)
        self.assert_metrics(found, truth, predicted)
        self.assertEqual(found["renamed"], [{"label": "Column", "class": "column"}])
        self.assertEqual(found["damaged"], 1)
        self.assert_metrics(self.model.evaluate(files, truth), truth, predicted)
        shares = self.model.predict_proba([files[0], damaged, files[1]])
        np.testing.assert_allclose(shares[::2], self.model.predict_proba(files[:2]), atol=1e-6)
        self.assertTrue(np.isnan(shares[1]).all())
        self.assertRaisesRegex(
            paceline.InputError, "sample 1", self.model.predict, [files[0], damaged]
        )

    def test_cross_validation(self):
        model = clone(self.model).set_params(epochs=1)
        scores = cross_val_score(model, self.images, self.labels, cv=2, error_score="raise")
        self.assertEqual(np.isfinite(scores).tolist(), [True, True])


if __name__ == "__main__":
    unittest.main()
